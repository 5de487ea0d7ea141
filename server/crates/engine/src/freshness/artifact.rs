//! `sources.json`, in dbt's format.

use std::path::Path;

use chrono::{NaiveDate, NaiveTime, Utc};
use serde_json::{Value, json};
use tidemark_diagnostic::Result;
use tidemark_project::{Node, Threshold};
use tidemark_report::freshness::Check;
use tidemark_report::run::{NodeResult, Status};

use crate::Run;
use crate::artifacts::{Metadata, Moment, Timing, write_json};

/// Writes to `path`, or else into the target folder.
pub fn write_sources_json(run: &Run, results: &[NodeResult], path: Option<&Path>) -> Result<()> {
    let project = &run.engine().project;
    let entry = |result: &NodeResult| entry(project.by_unique_id(&result.unique_id)?, result);
    let artifact = json!({
        "metadata": Metadata::new("sources/v3", run.runtime()),
        "results": results.iter().filter_map(entry).collect::<Vec<_>>(),
        "elapsed_time": (Utc::now() - run.runtime().started_at).as_seconds_f64(),
    });
    write_json(path.unwrap_or(&project.settings().target_path.join("sources.json")), &artifact)
}

fn entry(node: &Node, result: &NodeResult) -> Option<Value> {
    let rules = super::rules_of(node)?;
    if result.status == Status::RuntimeError {
        let error = result.error.as_ref().map(ToString::to_string);
        return Some(json!({"unique_id": result.unique_id, "error": error, "status": result.status}));
    }
    let check: Check = result.detail()?;
    // dbt's way to say that a table has no rows.
    let year_one = NaiveDate::from_ymd_opt(1, 1, 1)?.and_time(NaiveTime::MIN).and_utc();
    let loaded_at = check.loaded_at.unwrap_or(year_one);
    let limit =
        |limit: Option<Threshold>| limit.map_or(json!({"count": null, "period": null}), |limit| json!(limit));
    Some(json!({
        "unique_id": result.unique_id,
        "max_loaded_at": Moment(loaded_at),
        "snapshotted_at": Moment(check.checked_at),
        "max_loaded_at_time_ago_in_s": (check.checked_at - loaded_at).as_seconds_f64(),
        "status": result.status,
        "criteria": {
            "warn_after": limit(rules.warn_after),
            "error_after": limit(rules.error_after),
            "filter": rules.filter,
        },
        "adapter_response": {"_message": "SELECT 1", "code": "SELECT", "rows_affected": 1},
        "timing": Timing::of(result),
        "thread_id": format!("Thread-{}", result.thread),
        "execution_time": result.seconds(),
    }))
}
