//! Keeps the checks, and says from them where each source stands.

use chrono::Utc;
use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::freshness::{Check, SourceFreshness, Standing};
use tidemark_report::run::{NodeResult, Status};
use tidemark_report::seed::Dependent;
use tidemark_store::Store;

use crate::Engine;

const CHARTED_CHECKS: i64 = 60;

/// Adds the results of a freshness run to the history.
pub fn record(engine: &Engine, results: &[NodeResult]) -> Result<()> {
    let check = |result: &NodeResult| match result.status {
        Status::RuntimeError => Some(Check {
            unique_id: result.unique_id.clone(),
            status: result.status,
            checked_at: result.finished_at,
            loaded_at: None,
            disbelieved: None,
            error: result.error.as_ref().map(|error| error.message.clone()),
        }),
        _ => result.detail(),
    };
    let checks = results.iter().filter_map(check).collect_vec();
    if checks.is_empty() {
        return Ok(());
    }
    Store::open(&engine.session())?.add_freshness_checks(&engine.project.target().name, &checks)
}

/// Every source, worst first, with only its latest check.
pub fn latest(engine: &Engine) -> Result<Vec<SourceFreshness>> {
    sources(engine, 1)
}

/// Every source, worst first.
pub fn with_history(engine: &Engine) -> Result<Vec<SourceFreshness>> {
    sources(engine, CHARTED_CHECKS)
}

/// The models, snapshots and exposures below a source, if it is in trouble.
pub fn at_risk(project: &Project, source: &SourceFreshness) -> Vec<Dependent> {
    let node = project.by_unique_id(&source.unique_id).filter(|_| source.standing.is_trouble());
    node.map_or_default(|node| crate::seed::dependents(project, node))
}

fn sources(engine: &Engine, checks_each: i64) -> Result<Vec<SourceFreshness>> {
    let nodes = engine.project.nodes_of(NodeKind::Source).collect_vec();
    let ids =
        nodes.iter().filter(|node| super::is_checked(node)).map(|node| node.unique_id.as_str()).collect_vec();
    let store = if ids.is_empty() { None } else { Store::open_existing(&engine.session())? };
    let checks = store.map(|store| store.freshness_checks(&engine.project.target().name, &ids, checks_each));
    let mut histories =
        checks.transpose()?.into_iter().flatten().into_group_map_by(|check| check.unique_id.clone());
    let now = Utc::now();
    let source = |node: &Node| {
        let (limits, history) =
            (super::limits_of(node), histories.remove(&node.unique_id).unwrap_or_default());
        SourceFreshness {
            unique_id: node.unique_id.clone(),
            name: node.label(),
            limits,
            standing: Standing::of(limits, history.last(), now),
            history,
        }
    };
    Ok(nodes
        .into_iter()
        .map(source)
        .sorted_by(|a, b| (a.standing, &a.name).cmp(&(b.standing, &b.name)))
        .collect())
}
