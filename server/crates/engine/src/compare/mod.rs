//! Holds an incremental table against its own full-refresh SQL, explains what differs, and repairs it.

mod buckets;
mod differences;
mod examine;
mod explain;
mod export;
mod history;
mod microbatch;
mod repair;
mod rewrite;
mod settings;
mod subject;
mod survey;
mod values;
mod volatility;
mod watermark;

use std::time::Instant;

use chrono::Utc;
pub use export::export;
pub use history::{comparisons, differing_rows, downstream_tables, latest_verdicts, models};
use parking_lot::Mutex;
use serde::Serialize;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Node, NodeKind};
use tidemark_report::compare::{Comparison, DifferingRow, RepairPlan, Scope, Verdict};
use tidemark_report::run::{Level, NodeResult, Status};
use tidemark_warehouse::{Isolation, RelationKind, sqlstate};
pub(crate) use watermark::watermark;

use self::examine::{Examined, Purpose, examine};
use self::settings::Settings;
use crate::artifacts::{Moment, write_json};
use crate::{Job, Outcome, Run};

/// How many rows of each kind of difference a report holds.
const SAMPLES_OF_A_KIND: usize = 10;
const MOST_ATTEMPTS: usize = 3;

/// The tables that this transaction has read, and whose contents were replaced after it took its view.
const REPLACED_SINCE: &str = "
    select exists (
        select from pg_locks l
        where l.pid = pg_backend_pid() and l.locktype = 'relation' and l.relation >= 16384
          and pg_relation_filenode(l.relation) is not null
          and not exists (select from pg_class c
                          where c.oid = l.relation and c.relfilenode = pg_relation_filenode(l.relation)))";

pub fn is_comparable(node: &Node) -> bool {
    node.kind == NodeKind::Model && node.config.materialized() == "incremental"
}

#[derive(Clone, Debug, Default)]
pub struct RepairRequest {
    pub delete_extra: bool,
    /// The [`Comparison::fingerprint`] that was previewed. Any other drift is left alone.
    pub expected_fingerprint: Option<String>,
}

/// What to do with each selected model. Each ends with a comparison.
#[derive(Clone, Debug)]
pub enum Action {
    Compare,
    /// A comparison in which drift is no failure.
    Preview,
    Repair(RepairRequest),
    Undo,
}

/// One model's part of `compare.json`.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub samples: Vec<DifferingRow>,
    /// What a repair did before this comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired: Option<RepairPlan>,
}

/// A model that could not be compared has a result, and no report.
pub fn run(run: &Run, scope: &Scope, action: &Action) -> Result<(Vec<NodeResult>, Vec<Report>)> {
    // An unreachable database is then one error, and not one for each model.
    run.engine().session().server_version()?;
    let reports = Mutex::new(Vec::new());
    let results = run.each(&|job| {
        if !job.session.kind_of(&job.relation())?.is_some_and(RelationKind::is_table) {
            let message =
                Some(format!("has no table yet; build it with `tidemark run --select {}`", job.node.name));
            return Ok(Outcome { status: Status::Warn, message, ..Outcome::default() });
        }
        let (outcome, report) = perform(job, scope, action)?;
        reports.lock().extend(report);
        Ok(outcome)
    });
    let mut reports = reports.into_inner();
    reports.sort_by(|a, b| a.comparison.unique_id.cmp(&b.comparison.unique_id));
    Ok((results, reports))
}

fn perform(job: &Job, scope: &Scope, action: &Action) -> Result<(Outcome, Option<Report>)> {
    let scope = Scope { filter: scope.filter.clone().or(Settings::of(job.node)?.filter), ..scope.clone() };
    let (repaired, done) = match action {
        Action::Compare | Action::Preview => (None, String::new()),
        Action::Repair(request) => {
            let plan = repair::repair(job, &scope, request)?;
            (Some(plan), format!("{plan}; now "))
        }
        Action::Undo => match repair::undo(job)? {
            Some(repair) => (None, format!("undid the repair ({}); now ", repair.plan)),
            None => {
                return Ok((
                    Outcome { status: Status::NoOp, ..Outcome::success("no repair to undo", None) },
                    None,
                ));
            }
        },
    };
    let started = Instant::now();
    let Examined { mut comparison, sample, .. } = compare(job, &scope)?;
    comparison.seconds = started.elapsed().as_secs_f64();
    if let Some(Err(error)) =
        job.store().map(|store| store.save_comparison(&job.relation(), &comparison, &sample))
    {
        job.log(Level::Warn, &format!("the verdict is not kept: {}", error.message));
    }
    let drift = comparison.drift.total();
    let has_column_drift = comparison.column_changes.iter().any(|change| change.verdict == Verdict::Drift);
    let status = match (action, comparison.verdict) {
        (Action::Compare, Verdict::Drift) => Status::Fail,
        (Action::Compare, _) => Status::Pass,
        // Extra keys that a repair was told to leave are no failure of the repair.
        (Action::Repair(request), Verdict::Drift)
            if !request.delete_extra && drift == comparison.drift.extra && !has_column_drift =>
        {
            Status::Warn
        }
        (Action::Repair(_), Verdict::Drift) => Status::Fail,
        _ => Status::Success,
    };
    let outcome = Outcome {
        status,
        message: Some(format!("{done}{}", comparison.headline())),
        failures: (status == Status::Fail).then(|| drift.cast_signed()),
        ..Outcome::default()
    };
    Ok((outcome, Some(Report { samples: few_of_each_kind(sample.rows), comparison, repaired })))
}

/// Whatever the model's Jinja and SQL do on the way is rolled back.
fn compare(job: &Job, scope: &Scope) -> Result<Examined> {
    let purpose = Purpose { threads: job.project().target().threads, stages: false };
    in_one_view(job, |check| {
        job.session.rehearse(Isolation::RepeatableRead, || {
            job.session.batch(&format!("lock table only {} in access share mode", job.relation()))?;
            check(examine(job, scope, purpose))
        })
    })
}

/// A table that is rebuilt or truncated after a transaction has taken its view reads as empty there.
/// `transaction` passes its result through the check it is given, and is run again if that has happened.
fn in_one_view<T>(
    job: &Job,
    transaction: impl Fn(&dyn Fn(Result<T>) -> Result<T>) -> Result<T>,
) -> Result<T> {
    let check = |result: Result<T>| {
        let value = result?;
        if job.session.query(REPLACED_SINCE)?.is_true(0, 0) {
            return Err(Diagnostic::new("an input was rebuilt while the model was being compared")
                .code(sqlstate::SERIALIZATION_FAILURE)
                .hint("try again when the build has ended"));
        }
        Ok(value)
    };
    for _ in 1..MOST_ATTEMPTS {
        match transaction(&check) {
            Err(error)
                if error.has_code(sqlstate::SERIALIZATION_FAILURE) || error.has_code(sqlstate::DEADLOCK) => {}
            result => return result,
        }
    }
    transaction(&check)
}

fn few_of_each_kind(rows: Vec<DifferingRow>) -> Vec<DifferingRow> {
    let mut kept: Vec<DifferingRow> = Vec::new();
    for row in rows {
        let alike = kept.iter().filter(|other| (other.pending, other.class) == (row.pending, row.class));
        if alike.count() < SAMPLES_OF_A_KIND {
            kept.push(row);
        }
    }
    kept
}

/// Writes `compare.json`.
pub fn write_artifact(run: &Run, results: &[NodeResult], reports: &[Report]) -> Result<()> {
    let uncompared = results
        .iter()
        .filter(|result| reports.iter().all(|report| report.comparison.unique_id != result.unique_id));
    let errors: Vec<_> = uncompared
        .map(|result| {
            let message = result.error.as_ref().map(|error| &error.message).or(result.message.as_ref());
            serde_json::json!({"unique_id": result.unique_id, "status": result.status, "message": message})
        })
        .collect();
    let metadata =
        serde_json::json!({"generated_at": Moment(Utc::now()), "invocation_id": run.runtime().invocation_id});
    let artifact = serde_json::json!({"metadata": metadata, "results": reports, "not_compared": errors});
    write_json(&run.engine().project.settings().target_path.join("compare.json"), &artifact)
}
