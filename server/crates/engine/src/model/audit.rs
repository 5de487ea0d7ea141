//! Audit first: a model's own tests run before its transaction commits.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Flags, Node, NodeKind};
use tidemark_report::run::{Level, Status};
use tidemark_warehouse::{Ident, Relation, args, literal};

use super::settings::setting;
use crate::{Job, Outcome, Rendering, Stages, testing};

/// Failing rows must outlive a rollback, so they pass through memory.
const MOST_KEPT_ROWS: usize = 10_000;

pub(super) struct Audit<'a> {
    job: &'a Job<'a>,
    tests: Vec<&'a Node>,
    /// `None` until the tests have run.
    verdicts: RefCell<Option<Vec<Verdict<'a>>>>,
}

struct Verdict<'a> {
    test: &'a Node,
    outcome: Outcome,
    /// A query that lists the failing rows as constants.
    evidence: Option<String>,
}

impl<'a> Audit<'a> {
    /// Has no tests unless the flag or the model asks for an audit.
    pub fn of(job: &'a Job<'a>) -> Result<Self> {
        let is_wanted =
            setting(job.node, "audit_first", "true or false")?.unwrap_or(job.options().audit_first);
        Ok(Self {
            job,
            tests: if is_wanted { own_tests(job) } else { Vec::new() },
            verdicts: RefCell::default(),
        })
    }

    pub fn is_on(&self) -> bool {
        !self.tests.is_empty()
    }

    /// As [`Job::write_with`], and commits only if no test fails.
    pub fn write<T>(&self, stages: Stages, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let written = self.job.write_then(stages, body, || self.check(&self.job.relation()));
        let verdicts = self.verdicts.take().unwrap_or_default();
        let is_refused = verdicts.iter().any(|verdict| verdict.outcome.status.is_failure());
        let mut notes = Vec::new();
        for Verdict { test, mut outcome, evidence } in verdicts {
            if let Some(evidence) = evidence {
                let whereabouts = self.keep(test, &evidence);
                outcome.error = outcome.error.map(|error| error.hint(&whereabouts));
                notes.push(format!("{}: {whereabouts}", test.name));
            }
            // A test that stores its rows runs again, on the published table.
            let is_final =
                is_refused || (written.is_ok() && !testing::stores_failures(test, self.job.options()));
            if is_final && self.job.run.is_selected(test.id) {
                self.job.run.settle(test.id, outcome);
            } else if let Some(error) = outcome.error.filter(|_| is_final && outcome.status != Status::Fail) {
                self.job.log(Level::Warn, &format!("{}: {}", test.name, error.message));
            }
        }
        written.map_err(|error| notes.into_iter().fold(error, Diagnostic::note))
    }

    /// Tests a new table before it is swapped in, while readers still have the old one. Post-hooks may
    /// change its rows, so with those the tests wait until the end.
    pub fn check_staged(&self, staged: &Relation) -> Result<()> {
        let has_post_hooks =
            self.is_on() && self.job.node.config.post_hooks().iter().any(|hook| hook.transaction);
        if has_post_hooks { Ok(()) } else { self.check(staged) }
    }

    fn check(&self, table: &Relation) -> Result<()> {
        if !self.is_on() || self.verdicts.borrow().is_some() {
            return Ok(());
        }
        self.job.progress("auditing", None);
        let verdicts: Vec<Verdict<'a>> =
            self.tests.iter().map(|test| self.judge(test, table)).try_collect()?;
        let failed = verdicts.iter().filter(|verdict| verdict.outcome.status.is_failure());
        let failed = failed.map(|verdict| &verdict.test.name).join(", ");
        self.verdicts.replace(Some(verdicts));
        if failed.is_empty() {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "{} was not published, because it failed {failed}",
            self.job.relation().label()
        ))
        .hint("readers still have the last good data; correct the rows or the test, and run again"))
    }

    fn judge(&self, test: &'a Node, table: &Relation) -> Result<Verdict<'a>> {
        let job = self.job.for_node(test);
        let judged = job.session.transaction(|| {
            let rows = testing::failing_rows(test, &self.compile(&job, table)?);
            let outcome = testing::evaluate(&job, &rows)?;
            let evidence = (outcome.status == Status::Fail).then(|| as_constants(&job, &rows)).transpose()?;
            Ok((outcome, evidence))
        });
        let (outcome, evidence) = match judged {
            Err(error) if job.session.warehouse().is_cancelled() => return Err(error),
            Err(error) => (Outcome::default().with_error(Status::Error, job.locate(error)), None),
            Ok(judged) => judged,
        };
        Ok(Verdict { test, outcome, evidence })
    }

    /// The test's SQL, with its references to the model pointing at `table`.
    fn compile(&self, test: &Job<'_>, table: &Relation) -> Result<Arc<str>> {
        let mut runtime = test.runtime(&Rendering::default())?;
        // The built-in tests then select whole rows, which are the ones worth keeping.
        runtime.flags = Arc::new(Flags { store_failures: true, ..(*runtime.flags).clone() });
        self.job.redirect(&mut runtime, table);
        test.compile_in(&runtime)
    }

    /// Stores the failing rows where `store_failures` would, and says how to see them.
    fn keep(&self, test: &Node, evidence: &str) -> String {
        let job = self.job.for_node(test);
        let table = job.relation();
        match job
            .session
            .ensure_schemas([&table.schema])
            .and_then(|()| testing::store_failures(&job, evidence))
        {
            Ok(()) => format!("see the failing rows with: select * from {table}"),
            Err(error) => format!("the failing rows could not be kept: {}", error.message),
        }
    }
}

/// The model's data tests that can run now: those whose other inputs this run will not change later.
/// `build` audits with the tests it selected; `run` selects none, and audits with all.
fn own_tests<'a>(job: &'a Job<'a>) -> Vec<&'a Node> {
    let (project, model) = (job.project(), job.node.id);
    let graph = project.graph();
    let (above, below) = (graph.ancestors([model], None), graph.descendants([model], None));
    let is_settled = |id: &_| {
        let is_built_later =
            job.run.is_selected(*id) && project.node(*id).kind.is_refable() && !above.contains(id);
        *id == model || !(is_built_later || below.contains(id))
    };
    let selects_tests =
        job.run.runtime().flags.which == "build" || job.run.selected().any(|node| node.kind.is_test());
    let tests = graph.children(model).map(|id| project.node(id)).filter(|node| node.kind == NodeKind::Test);
    tests
        .filter(|test| {
            test.depends_on.iter().all(is_settled) && (!selects_tests || job.run.is_selected(test.id))
        })
        .collect()
}

fn as_constants(job: &Job<'_>, rows: &str) -> Result<String> {
    let found =
        job.session.query(&format!("select * from (\n{rows}\n) as failing limit {MOST_KEPT_ROWS}"))?;
    let sql = "select format_type(type_oid::oid, -1) from unnest($1::int8[]) with ordinality as t (type_oid, n) order by n";
    let oids = found.fields.iter().map(|field| i64::from(field.type_oid)).collect_vec();
    let types: Vec<(String,)> = job.session.fetch(sql, args![oids])?;
    if types.is_empty() {
        return Ok("select where false".into());
    }
    let mut names = Vec::new();
    let columns = found.fields.iter().zip(&types).enumerate().map(|(at, (field, (kind,)))| {
        let name = Ident::new(&field.name);
        let name = if names.contains(&name) { name.suffixed(&format!("_{at}")) } else { name };
        names.push(name.clone());
        // A table cannot have a column of anonymous records.
        format!("column{}::{} as {name}", at + 1, if kind.starts_with("record") { "text" } else { kind })
    });
    let row = |cells: &Vec<Option<String>>| {
        format!("({})", cells.iter().map(|cell| cell.as_deref().map_or("null".into(), literal)).join(", "))
    };
    Ok(format!(
        "select {} from (values {}) as failing",
        columns.format(", "),
        found.rows.iter().map(row).join(",\n")
    ))
}
