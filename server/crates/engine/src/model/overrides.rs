//! Materializations that a project defines, and built-in macros that it replaces.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Json, Project, Runtime};
use tidemark_template::{Args, Database, LogLevel, QueryResult, Renderer, value};
use tidemark_warehouse::dialect::statements;
use tidemark_warehouse::{Relation, Session};

use super::BUILT_IN;
use crate::{Job, Outcome, Rendering, Stages};

pub(super) struct OwnMacros {
    /// The root project's macros, without the prefixes of dispatch.
    names: HashSet<String>,
    /// The macro to call, as `package.name`, for each materialization.
    materializations: HashMap<String, String>,
}

impl OwnMacros {
    fn of(project: &Project) -> Self {
        let own =
            || project.macros().iter().filter(|found| !matches!(&*found.package, "dbt" | "dbt_postgres"));
        let is_root = |package: &str| package == project.name();
        let names = own().filter(|found| is_root(&found.package)).map(|found| {
            ["postgres__", "default__"]
                .iter()
                .find_map(|prefix| found.name.strip_prefix(prefix))
                .unwrap_or(&found.name)
        });
        let flag =
            project.settings().flags.get("require_explicit_package_overrides_for_builtin_materializations");
        let packages_override = flag.is_some_and(|flag| flag == false);
        let mut candidates = Vec::new();
        for found in own() {
            let Some(rest) = found.name.strip_prefix("materialization_") else { continue };
            let Some((name, adapter @ ("postgres" | "default"))) = rest.rsplit_once('_') else { continue };
            let is_built_in = BUILT_IN.contains(&name) || matches!(name, "seed" | "snapshot" | "test");
            if is_root(&found.package) || packages_override || !is_built_in {
                let rank = (adapter == "postgres", is_root(&found.package));
                candidates.push((rank, name.to_owned(), format!("{}.{}", found.package, found.name)));
            }
        }
        candidates.sort();
        Self {
            names: names.map(str::to_owned).collect(),
            materializations: candidates.into_iter().map(|(_, name, qualified)| (name, qualified)).collect(),
        }
    }
}

fn own_macros<'a>(job: &'a Job<'_>) -> &'a OwnMacros {
    job.run.memo().own_macros.get_or_init(|| OwnMacros::of(job.project()))
}

/// Whether the root project has its own version of one of these built-in macros.
pub(crate) fn is_overridden(job: &Job<'_>, macros: &[&str]) -> bool {
    macros.iter().any(|name| own_macros(job).names.contains(*name))
}

/// The macro that materializes the node, unless Tidemark does that itself.
pub(crate) fn materialization(job: &Job<'_>) -> Option<String> {
    own_macros(job).materializations.get(job.node.config.materialized()).cloned()
}

/// The macro runs the node's hooks and grants itself, and may commit as it goes.
pub(crate) fn materialize(job: &Job<'_>, materialization: &str) -> Result<Outcome> {
    job.write_with(Stages { compile: true, ..Stages::BARE }, || {
        let (sql, config) = (job.compile()?, &job.node.config);
        let names = [
            ("sql", json!(&*sql)),
            ("compiled_code", json!(&*sql)),
            ("pre_hooks", json!(config.pre_hooks())),
            ("post_hooks", json!(config.post_hooks())),
        ];
        let mut runtime = runtime_with(job, names)?;
        runtime.database = runtime.database.map(|inner| -> Arc<dyn Database> {
            Arc::new(Committing { inner, session: job.session.clone(), relation: job.relation() })
        });
        let (package, name) = materialization.split_once('.').unwrap_or_default();
        let called = job.project().library().find_in(package, name);
        let called = called.ok_or_else(|| Diagnostic::new(format!("there is no macro {materialization}")))?;
        let renderer = job.project().renderer(Some(job.node), &runtime);
        let ended = renderer.call(called, Args::default());
        job.session.resume()?;
        if let Some(statement) = renderer.result(Renderer::WRITTEN) {
            job.record_statement(statement.as_str().unwrap_or_default())?;
        }
        ended?;
        job.note_built();
        let response = renderer.result("main").and_then(|main| main.get_attr("response").ok());
        let field = |name| response.as_ref()?.get_attr(name).ok();
        let message = field("_message").and_then(|text| text.as_str().map(str::to_owned));
        let rows = field("rows_affected").and_then(|rows| u64::try_from(rows.as_i64()?).ok());
        Ok(Outcome::success(message.unwrap_or_else(|| "OK".into()), rows))
    })
}

/// A database in which `adapter.commit()` is real. Each new transaction takes the node's lock again.
struct Committing {
    inner: Arc<dyn Database>,
    session: Session,
    relation: Relation,
}

impl Database for Committing {
    fn query(&self, sql: &str) -> Result<QueryResult> {
        let result = self.inner.query(sql)?;
        let is_commit = |statement: &&str| {
            statement.trim().trim_end_matches(';').trim_end().eq_ignore_ascii_case("commit")
        };
        if statements(sql).iter().any(is_commit) {
            self.session.pause()?;
        }
        Ok(result)
    }

    fn log(&self, level: LogLevel, message: &str) -> Result<()> {
        self.inner.log(level, message)
    }

    fn begin(&self) -> Result<()> {
        if self.session.resume()? {
            self.session.lock(&self.relation);
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.session.pause()
    }
}

/// Runs the statement that a macro `call` gives for making `relation` from `sql`.
pub(super) fn create(job: &Job<'_>, call: &str, relation: &Relation, sql: &str) -> Result<u64> {
    let statement = self::call(job, call, relation, [("sql", json!(sql))])?;
    job.record_statement(&statement)?;
    job.session.execute(&statement)
}

/// Renders the Jinja expression `call`, in which `relation` and `names` can be used.
pub(crate) fn call<const N: usize>(
    job: &Job<'_>,
    call: &str,
    relation: &Relation,
    names: [(&str, Json); N],
) -> Result<String> {
    let template = format!(
        "{{% set relation = this.incorporate(path={{'identifier': relation_name}}, type=relation_type)\
         .quote(identifier=true) %}}{{{{ {call} }}}}"
    );
    let kind = match job.node.config.materialized() {
        kind @ ("view" | "materialized_view") => kind,
        _ => "table",
    };
    let about = [("relation_name", json!(relation.name.as_str())), ("relation_type", json!(kind))];
    job.project().render(Some(job.node), &template, &runtime_with(job, names.into_iter().chain(about))?)
}

fn runtime_with<'n>(job: &Job<'_>, names: impl IntoIterator<Item = (&'n str, Json)>) -> Result<Runtime> {
    let mut runtime = job.runtime(&Rendering::default())?;
    runtime.names.extend(names.into_iter().map(|(name, json)| (name.to_owned(), value::from_json(&json))));
    Ok(runtime)
}
