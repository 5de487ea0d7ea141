//! The server's side of the runs pages, and the workers behind them.

mod command;
mod record;
mod timeline;
mod vars;
mod worker;

pub use command::{Asker, QueuedCommand};
use tidemark_app::Problem;
use tidemark_app::runs::Runs;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::access::{Caller, Role};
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
        let Some(store) = self.store()? else {
            return Ok(Vec::new());
        };
        Ok(store.runs(&self.scope(), filter, limit)?.into_iter().map(|run| run_for(caller, run)).collect())
    }

    fn detail(&self, caller: &Caller, id: i64, query: &RunQuery) -> Result<RunDetail, Problem> {
        let (store, run) = self.find_run(id)?;
        let record = self.run_record(&store, &run)?;
        let may_read = caller.may(Role::Analyst);
        let chosen = match record.nodes.iter().find(|node| Some(&node.unique_id) == query.node.as_ref()) {
            Some(node) if may_read => Some((node.clone(), store.run_node_sql(id, &node.unique_id)?)),
            other => other.map(|node| (node_for(caller, node), None)),
        };
        let level = query.level.filter(|_| may_read);
        let log =
            level.map(|level| store.run_log(id, level, &query.search, RunDetail::LOG_LINES)).transpose()?;
        let matching = record.matching(&query.search);
        let page = matching.chunks(RunDetail::NODES_PER_PAGE).nth(query.page).unwrap_or_default();
        Ok(RunDetail {
            can_retry: self.check_retry(&store, &run).is_ok(),
            run: run_for(caller, run),
            timeline: record.timeline.clone(),
            matching_nodes: matching.len(),
            nodes: page.iter().map(|node| node_for(caller, node)).collect(),
            chosen,
            log,
        })
    }

    fn progress(&self, caller: &Caller, id: i64) -> Result<RunProgress, Problem> {
        let (store, run) = self.find_run(id)?;
        let mut highlights = Vec::new();
        if run.state.is_over() && (run.tally.failed > 0 || run.tally.planned == 1) {
            let record = self.run_record(&store, &run)?;
            let stands_out =
                |node: &&RunNode| node.has_failed() || node.kind != "operation" && run.tally.planned == 1;
            highlights.extend(
                record.nodes.iter().filter(stands_out).take(HIGHLIGHTS).map(|node| node_for(caller, node)),
            );
        }
        Ok(RunProgress { run: run_for(caller, run), highlights })
    }

    fn start(&self, caller: &Caller, command: &str, origin: Origin) -> Result<i64> {
        let command = QueuedCommand::parse(command, Asker::Request)?;
        vars::check(&command.cli.flags.load_options()?.vars, caller.role)?;
        self.enqueue(&NewRun::new(self.scope(), command.line(), &caller.name, origin))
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
        let (store, run) = self.find_run(id)?;
        Ok(self.run_record(&store, &run)?.nodes.iter().map(|node| node_for(caller, node)).collect())
    }

    pub fn enqueue(&self, run: &NewRun) -> Result<i64> {
        let (id, _) = Store::open(&self.workspace.warehouse().session())?.enqueue(run)?;
        self.shared::<Workers>().alarm.ring();
        Ok(id)
    }

    pub(super) fn find_run(&self, id: i64) -> Result<(Store, RunSummary), Problem> {
        let missing = || Problem::not_found(format!("There is no run {id}, or it has been pruned"));
        let store = self.store()?.ok_or_else(missing)?;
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

fn node_for(caller: &Caller, node: &RunNode) -> RunNode {
    if node.error.is_some() && !caller.may(Role::Analyst) {
        return RunNode { message: None, error: Some(withheld()), ..node.clone() };
    }
    node.clone()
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
