//! `on-run-start` and `on-run-end`.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use tidemark_diagnostic::Result;
use tidemark_project::{Json, NodeKind, RunPhase};
use tidemark_report::run::{Event, NodeResult, Status};
use tidemark_template::{Call, Object, Value, value};

use super::Run;
use crate::{Job, Outcome, artifacts};

/// Each hook commits by itself, and those after a failed one are skipped.
pub fn run(run: &Run, phase: RunPhase, results: &[NodeResult]) -> Vec<NodeResult> {
    let hooks = run.engine().project.hooks(phase);
    let names =
        if phase == RunPhase::End && !hooks.is_empty() { ending(run, results) } else { IndexMap::new() };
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
            perform(&job, &names)
        };
        let mut result = job.conclude(outcome, started, 1);
        has_failed = result.status != Status::Success;
        result.failures = Some(has_failed.into());
        run.emit(&Event::NodeFinished(Box::new(result.clone())));
        ended.push(result);
    }
    ended
}

fn perform(job: &Job<'_>, names: &IndexMap<String, Value>) -> Result<Outcome> {
    let mut runtime = job.runtime(&crate::Rendering::default())?;
    runtime.names.extend(names.clone());
    let sql = job.compile_in(&runtime)?;
    if !sql.trim().is_empty() {
        job.session.batch(&sql)?;
    }
    Ok(Outcome::default())
}

/// The names that only `on-run-end` sees.
fn ending(run: &Run, results: &[NodeResult]) -> IndexMap<String, Value> {
    let project = &run.engine().project;
    let (mut shown, mut schemas) = (Vec::new(), BTreeSet::new());
    for result in results.iter().filter(|result| result.kind != "operation" || result.status.is_failure()) {
        let Some(node) = project.by_unique_id(&result.unique_id) else { continue };
        if (node.kind.is_refable() || node.kind == NodeKind::Function) && result.status == Status::Success {
            schemas.insert((&*node.relation.database, &*node.relation.schema));
        }
        let mut fields = artifacts::result_json(result);
        fields["node"] = project.node_json(node, run.compiled().get(&node.id));
        let node = project.node_object(node, run.compiled().get(&node.id));
        shown.push(value::object(ResultObject {
            fields,
            node,
            span: [result.started_at, result.finished_at],
        }));
    }
    let pair =
        |(database, schema): &(&str, &str)| value::list([Value::from(*database), Value::from(*schema)]);
    IndexMap::from([
        ("results".into(), value::list(shown)),
        ("schemas".into(), value::list(schemas.iter().map(|(_, schema)| Value::from(*schema)))),
        ("database_schemas".into(), value::list(schemas.iter().map(pair))),
    ])
}

struct ResultObject {
    fields: Json,
    node: Value,
    span: [DateTime<Utc>; 2],
}

impl Object for ResultObject {
    fn type_name(&self) -> &'static str {
        "RunResult"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        if name == "node" {
            return Some(self.node.clone());
        }
        if name != "timing" {
            return self.fields.get(name).map(value::from_json);
        }
        let [start, end] = self.span;
        let phase =
            |(phase, end): (&Json, _)| value::object(PhaseObject { fields: phase.clone(), start, end });
        Some(value::list(self.fields[name].as_array()?.iter().zip([start, end]).map(phase)))
    }

    fn method(&self, name: &str, _: &Call<'_>) -> Result<Option<Value>> {
        Ok((name == "to_dict").then(|| value::from_json(&self.fields)))
    }
}

struct PhaseObject {
    fields: Json,
    start: DateTime<Utc>,
    end: DateTime<Utc>,
}

impl Object for PhaseObject {
    fn type_name(&self) -> &'static str {
        "TimingInfo"
    }

    /// Templates do arithmetic on these, so they are times and not their text.
    fn attribute(&self, name: &str) -> Option<Value> {
        match name {
            "started_at" => Some(value::timestamp(self.start)),
            "completed_at" => Some(value::timestamp(self.end)),
            _ => self.fields.get(name).map(value::from_json),
        }
    }

    fn method(&self, name: &str, _: &Call<'_>) -> Result<Option<Value>> {
        Ok((name == "to_dict").then(|| value::from_json(&self.fields)))
    }
}
