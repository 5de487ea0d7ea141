//! `on-run-start` and `on-run-end`.

use std::collections::BTreeSet;

use chrono::Utc;
use tidemark_diagnostic::Result;
use tidemark_project::{Json, RunPhase};
use tidemark_report::run::{Event, NodeResult, Status};

use super::Run;
use crate::{Job, Outcome, artifacts};

/// Each hook commits by itself, and those after a failed one are skipped.
pub fn run(run: &Run, phase: RunPhase, results: &[NodeResult]) -> Vec<NodeResult> {
    let hooks = run.engine().project.hooks(phase);
    // `--fail-fast` has cancelled the run's own scope by now.
    let warehouse = &run.engine().warehouse;
    let session = if warehouse.is_cancelled() { warehouse.scope().session() } else { warehouse.session() };
    let mut has_failed = false;
    let mut ended = Vec::new();
    for hook in hooks {
        let (job, started) = (Job::new(run.clone(), hook, session.clone()), Utc::now());
        let outcome = if has_failed {
            Ok(Outcome::skipped())
        } else {
            run.emit(&Event::NodeStarted { unique_id: hook.unique_id.clone(), thread: 1, at: started });
            perform(&job)
        };
        let mut result = job.conclude(outcome, started, 1);
        has_failed = result.status != Status::Success;
        result.failures = Some(has_failed.into());
        run.emit(&Event::NodeFinished(Box::new(result.clone())));
        ended.push(result);
    }
    ended
}

fn perform(job: &Job<'_>) -> Result<Outcome> {
    let mut runtime = job.runtime(&crate::Rendering::default())?;
    let sql = job.compile_in(&runtime)?;
    if !sql.trim().is_empty() {
        job.session.batch(&sql)?;
    }
    Ok(Outcome::default())
}
