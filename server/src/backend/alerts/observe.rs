//! What one run shows about its command, the sources that it checked and the tables that it touched.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_engine::relation_of;
use tidemark_project::Project;
use tidemark_report::run::Status;
use tidemark_report::runs::{RunNode, RunState};
use tidemark_report::schedules::{Change, Trouble};
use tidemark_store::Store;
use tidemark_store::alerts::EndedRun;

const NAMED_FAILURES: usize = 5;

/// The state of each subject, whether or not that is news.
pub fn observe(project: &Project, store: &Store, ended: &EndedRun) -> Result<Vec<Change>> {
    let nodes = store.run_nodes(ended.run.id)?;
    let mut observed: Vec<Change> = of_run(ended, &nodes).into_iter().collect();
    if ended.run.state == RunState::Cancelled {
        return Ok(observed);
    }
    observed.extend(nodes.iter().filter_map(of_source));
    let models = nodes.iter().filter(|node| node.kind == "model");
    let tables =
        models.filter_map(|node| project.by_unique_id(&node.unique_id)).map(relation_of).collect_vec();
    observed.extend(store.latest_verdicts(&tables)?.into_iter().map(|verdict| {
        let recovered = !verdict.needs_attention();
        let news = if recovered { "has no known drift any more" } else { "has drifted from its SQL" };
        Change {
            kind: Trouble::Drift,
            text: format!("Table `{}` {news}", verdict.name),
            subject: verdict.unique_id,
            recovered,
        }
    }));
    Ok(observed)
}

fn of_run(EndedRun { run, is_last_step }: &EndedRun, nodes: &[RunNode]) -> Option<Change> {
    let command = format!("`{}`", run.command);
    let (subject, title, step) = match &run.schedule {
        Some(name) => (format!("schedule {name}"), format!("Schedule `{name}`"), format!(" at {command}")),
        None => (format!("command {}", run.command), format!("Command {command}"), String::new()),
    };
    let failed =
        nodes.iter().filter(|node| node.has_failed()).map(|node| format!("`{}`", node.name)).collect_vec();
    let culprits = match failed.split_at_checked(NAMED_FAILURES) {
        _ if failed.is_empty() => String::new(),
        Some((named, rest @ [_, ..])) => format!(": {} and {} more", named.join(", "), rest.len()),
        _ => format!(": {}", failed.join(", ")),
    };
    let text = match run.state {
        RunState::Failed => format!("{title} failed{step}{culprits}"),
        RunState::Interrupted => format!("{title} was interrupted{step}"),
        RunState::Succeeded if *is_last_step => format!("{title} succeeds again"),
        _ => return None,
    };
    Some(Change { kind: Trouble::FailedRun, subject, recovered: run.state == RunState::Succeeded, text })
}

/// A source that could not be checked fails its run, but is not known to be stale or fresh.
fn of_source(node: &RunNode) -> Option<Change> {
    let (recovered, news) = match node.status.filter(|_| node.kind == "source")? {
        Status::Error => (false, "is stale"),
        Status::Pass | Status::Warn => (true, "is no longer stale"),
        _ => return None,
    };
    let text = format!("Source `{}` {news}", RunNode::waiting(&node.unique_id).name);
    Some(Change { kind: Trouble::StaleSource, subject: node.unique_id.clone(), recovered, text })
}
