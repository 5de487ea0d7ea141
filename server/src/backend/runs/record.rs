//! A run's nodes and timeline, read from the store.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::Utc;
use tidemark_diagnostic::Result;
use tidemark_report::run::{PlannedNode, Status};
use tidemark_report::runs::{RunNode, RunSummary, Timeline};
use tidemark_store::Store;

use super::timeline::timeline;
use crate::backend::State;
use crate::workspace::Latest;

pub struct Record {
    /// Those that have not started too: failures first, then running nodes and warnings.
    pub nodes: Vec<RunNode>,
    pub timeline: Timeline,
}

impl State {
    /// A run that has ended is kept, since its page asks again for each key, page and click.
    pub(super) fn run_record(&self, store: &Store, run: &RunSummary) -> Result<Arc<Record>> {
        if !run.state.is_over() {
            return Record::read(store, run).map(Arc::new);
        }
        self.shared::<Latest<RunSummary, Record>>().get_or_try(run.clone(), || Record::read(store, run))
    }
}

impl Record {
    fn read(store: &Store, run: &RunSummary) -> Result<Self> {
        let (plan, mut nodes) = (store.run_plan(run.id)?, store.run_nodes(run.id)?);
        nodes.extend(waiting(&plan, &nodes));
        nodes.sort_by_key(|node| match node.status {
            _ if node.has_failed() => 0,
            None if node.started_at.is_some() => 1,
            Some(Status::Warn) => 2,
            _ => 3,
        });
        Ok(Self { timeline: timeline(&plan, &nodes, run.finished_at.unwrap_or_else(Utc::now)), nodes })
    }

    /// The nodes with `search` in their id, or as their status.
    pub fn matching(&self, search: &str) -> Vec<&RunNode> {
        let search = search.trim().to_lowercase();
        let matches = |node: &&RunNode| {
            search.is_empty()
                || node.unique_id.to_lowercase().contains(&search)
                || node.status.is_some_and(|status| status.as_str() == search)
        };
        self.nodes.iter().filter(matches).collect()
    }
}

fn waiting(plan: &[PlannedNode], recorded: &[RunNode]) -> Vec<RunNode> {
    let recorded: HashSet<&str> = recorded.iter().map(|node| node.unique_id.as_str()).collect();
    let waiting = plan.iter().filter(|node| !recorded.contains(node.unique_id.as_str()));
    waiting.map(|node| RunNode { name: node.name.clone(), ..RunNode::waiting(&node.unique_id) }).collect()
}
