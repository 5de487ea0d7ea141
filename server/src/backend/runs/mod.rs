//! The server's side of the runs pages, and the workers behind them.

mod command;
mod timeline;
mod worker;

use std::collections::HashSet;

use chrono::Utc;
pub use command::{Asker, QueuedCommand};
use tidemark_app::Problem;
use tidemark_app::runs::Runs;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::access::{Caller, Role};
use tidemark_report::run::{PlannedNode, Status};
use tidemark_report::runs::{
    Origin, RunDetail, RunFilter, RunNode, RunProgress, RunQuery, RunState, RunSummary,
};
use tidemark_store::Store;
use tidemark_store::runs::NewRun;
pub use worker::{Workers, tend_queue};

use super::State;

const HIGHLIGHTS: usize = 5;

impl Runs for State {
    fn list(&self, caller: &Caller, filter: &RunFilter, limit: usize) -> Result<Vec<RunSummary>> {
        let Some(store) = Store::open_existing(&self.workspace.warehouse().session())? else {
            return Ok(Vec::new());
        };
        Ok(store.runs(&self.scope(), filter, limit)?.into_iter().map(|run| run_for(caller, run)).collect())
    }

    fn detail(&self, caller: &Caller, id: i64, query: &RunQuery) -> Result<RunDetail, Problem> {
        let (store, run) = self.find_run(id)?;
        let plan = store.run_plan(id)?;
        let mut nodes = all_nodes(&store, caller, id, &plan)?;
        let timeline = timeline::timeline(&plan, &nodes, run.finished_at.unwrap_or_else(Utc::now));
        let may_read = caller.may(Role::Analyst);
        let chosen = match nodes.iter().find(|node| Some(&node.unique_id) == query.node.as_ref()) {
            Some(node) if may_read => Some((node.clone(), store.run_node_sql(id, &node.unique_id)?)),
            other => other.map(|node| (node.clone(), None)),
        };
        let level = query.level.filter(|_| may_read);
        let log =
            level.map(|level| store.run_log(id, level, &query.search, RunDetail::LOG_LINES)).transpose()?;
        let search = query.search.trim().to_lowercase();
        nodes.retain(|node| {
            node.unique_id.to_lowercase().contains(&search)
                || node.status.is_some_and(|status| status.as_str() == search)
        });
        let skipped = query.page.saturating_mul(RunDetail::NODES_PER_PAGE);
        Ok(RunDetail {
            can_retry: self.check_retry(&store, &run).is_ok(),
            run: run_for(caller, run),
            timeline,
            matching_nodes: nodes.len(),
            nodes: nodes.into_iter().skip(skipped).take(RunDetail::NODES_PER_PAGE).collect(),
            chosen,
            log,
        })
    }

    fn progress(&self, caller: &Caller, id: i64) -> Result<RunProgress, Problem> {
        let (store, run) = self.find_run(id)?;
        let mut highlights = Vec::new();
        if run.state.is_over() && (run.tally.failed > 0 || run.tally.planned == 1) {
            highlights = all_nodes(&store, caller, id, &[])?;
            highlights.retain(|node| node.has_failed() || node.kind != "operation" && run.tally.planned == 1);
            highlights.truncate(HIGHLIGHTS);
        }
        Ok(RunProgress { run: run_for(caller, run), highlights })
    }

    fn start(&self, caller: &Caller, command: &str, origin: Origin) -> Result<i64> {
        let command = QueuedCommand::parse(command, Asker::Request)?.line();
        self.enqueue(&NewRun::new(self.scope(), command, &caller.name, origin))
    }

    fn cancel(&self, caller: &Caller, id: i64) -> Result<(), Problem> {
        let (store, _) = self.find_run(id)?;
        if store.cancel_run(&self.scope(), id, &caller.name)? {
            return Ok(());
        }
        Err(Diagnostic::new(format!("run {id} has already ended")).into())
    }

    fn retry(&self, caller: &Caller, id: i64, origin: Origin) -> Result<i64, Problem> {
        let (store, run) = self.find_run(id)?;
        self.check_retry(&store, &run)?;
        drop(store);
        Ok(self.enqueue(&NewRun {
            retry_of: Some(id),
            ..NewRun::new(self.scope(), run.command, &caller.name, origin)
        })?)
    }
}

impl State {
    pub fn run_summary(&self, caller: &Caller, id: i64) -> Result<RunSummary, Problem> {
        Ok(run_for(caller, self.find_run(id)?.1))
    }

    pub fn run_nodes(&self, caller: &Caller, id: i64) -> Result<Vec<RunNode>, Problem> {
        let (store, _) = self.find_run(id)?;
        Ok(all_nodes(&store, caller, id, &store.run_plan(id)?)?)
    }

    pub fn enqueue(&self, run: &NewRun) -> Result<i64> {
        let (id, _) = Store::open(&self.workspace.warehouse().session())?.enqueue(run)?;
        self.shared::<Workers>().alarm.ring();
        Ok(id)
    }

    pub(super) fn find_run(&self, id: i64) -> Result<(Store, RunSummary), Problem> {
        let missing = || Problem::not_found(format!("There is no run {id}, or it has been pruned"));
        let store = Store::open_existing(&self.workspace.warehouse().session())?.ok_or_else(missing)?;
        let run = store.run(&self.scope(), id)?.ok_or_else(missing)?;
        Ok((store, run))
    }

    fn check_retry(&self, store: &Store, run: &RunSummary) -> Result<()> {
        if !run.state.is_over() || run.state == RunState::Succeeded {
            return Err(Diagnostic::new(format!("run {} has not failed", run.id)));
        }
        if !store.is_in_scope(&self.scope(), run.id)? {
            return Err(Diagnostic::new(
                "the run was made on another target than the one that is served here",
            ));
        }
        if run.command.contains("*****") {
            return Err(Diagnostic::new("the command held a secret, which was not kept")
                .hint("run it again yourself"));
        }
        QueuedCommand::parse(&run.command, Asker::Retry).map(drop)
    }
}

/// The recorded nodes and those of `plan` that have not started: failures, then running nodes and warnings.
fn all_nodes(store: &Store, caller: &Caller, id: i64, plan: &[PlannedNode]) -> Result<Vec<RunNode>> {
    let mut nodes = store.run_nodes(id)?;
    let recorded: HashSet<String> = nodes.iter().map(|node| node.unique_id.clone()).collect();
    nodes.extend(
        plan.iter()
            .filter(|node| !recorded.contains(&node.unique_id))
            .map(|node| RunNode { name: node.name.clone(), ..RunNode::waiting(&node.unique_id) }),
    );
    nodes.sort_by_key(|node| match node.status {
        _ if node.has_failed() => 0,
        None if node.started_at.is_some() => 1,
        Some(Status::Warn) => 2,
        _ => 3,
    });
    if !caller.may(Role::Analyst) {
        for node in nodes.iter_mut().filter(|node| node.error.is_some()) {
            (node.message, node.error) = (None, Some(withheld()));
        }
    }
    Ok(nodes)
}

fn run_for(caller: &Caller, mut run: RunSummary) -> RunSummary {
    if !caller.may(Role::Analyst) {
        run.error = run.error.map(|_| withheld());
    }
    run
}

fn withheld() -> Diagnostic {
    Diagnostic::new("The error needs the analyst role, since it can quote row data")
}
