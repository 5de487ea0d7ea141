//! Takes runs from the queue and carries them out, through the same function as the terminal.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tidemark_diagnostic::{Context, Result};
use tidemark_engine::STACK_BYTES;
use tidemark_project::Json;
use tidemark_report::run::{Event, Exit, Level, Status};
use tidemark_store::Store;
use tidemark_store::runs::{ClaimedRun, Recorder, Recording};
use tidemark_warehouse::Cancel;

use super::{Asker, QueuedCommand};
use crate::backend::State;
use crate::cli::{GlobalFlags, History};
use crate::commands;
use crate::invocation::{Ending, Invocation};
use crate::service::Alarm;

#[derive(Default)]
pub struct Workers {
    /// Rung when a run is queued or ends, so that the queue is looked at without delay.
    pub alarm: Alarm,
    running: Mutex<HashMap<i64, Cancel>>,
    runs_version: Mutex<String>,
}

impl Workers {
    pub fn is_idle(&self) -> bool {
        self.running.lock().is_empty()
    }

    pub fn cancel_all(&self) {
        self.running.lock().values().for_each(Cancel::cancel);
    }
}

/// Starts as many waiting runs as there are free workers, and tells open pages of runs that came or went.
pub fn tend_queue(state: &State) -> Result<()> {
    let Some(store) = Store::open_existing(&state.own_session())? else { return Ok(()) };
    let (workers, scope) = (state.shared::<Workers>(), state.scope());
    store.mark_interrupted_runs()?;
    while workers.running.lock().len() < state.settings().server.workers.into() {
        let Some(run) = store.claim_run(&scope)? else { break };
        let cancel = Cancel::default();
        workers.running.lock().insert(run.id, cancel.clone());
        let seat = Seat { workers: workers.clone(), id: run.id };
        let state = state.clone();
        std::thread::Builder::new().name(format!("run {}", run.id)).stack_size(STACK_BYTES).spawn(
            move || {
                carry_out(&state, &run, &cancel);
                drop(seat);
            },
        )?;
    }
    let version = store.runs_version(&scope)?;
    if std::mem::replace(&mut *workers.runs_version.lock(), version.clone()) != version {
        state.workspace.notify();
    }
    Ok(())
}

/// A worker's place, which is freed however its thread ends.
struct Seat {
    workers: Arc<Workers>,
    id: i64,
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.workers.running.lock().remove(&self.id);
        self.workers.alarm.ring();
    }
}

fn carry_out(state: &State, run: &ClaimedRun, cancel: &Cancel) {
    tracing::info!(run = run.id, author = run.author, "run started");
    // The row may have been written by another version of Tidemark, so it is checked again.
    let command = QueuedCommand::parse(
        &run.command,
        if run.retry_of.is_some() { Asker::Retry } else { Asker::Schedule },
    );
    let builds = command.as_ref().is_ok_and(|command| command.cli.command.history() == Some(History::Builds));
    let warehouse = state.workspace.warehouse().cancelled_by(cancel);
    let recorder = Recorder::start(&warehouse, Recording::Claimed(run.id), builds);
    let record = Arc::new(recorder.observer());
    let execute = || -> Ending {
        let QueuedCommand { words, cli } = command?;
        let mut invocation = Invocation::new(&cli, words, record.clone());
        invocation.flags = served_flags(state, cli.flags.clone())?;
        invocation.only =
            run.retry_of.map(|original| unfinished_nodes(state, original)).transpose()?.flatten();
        invocation.cancel = cancel.clone();
        invocation.history = None;
        commands::execute(&cli.command, &invocation)
    };
    let (exit, errors) =
        execute().map_or_else(|failure| (Exit::Aborted, failure.0), |exit| (exit, Vec::new()));
    for error in &errors {
        record(&Event::Log { level: Level::Error, unique_id: None, message: error.to_string() });
    }
    match recorder.finish(exit, errors.first()) {
        Ok(()) => tracing::info!(run = run.id, exit = exit as i32, "run ended"),
        Err(error) => {
            tracing::error!(run = run.id, exit = exit as i32, "run ended, but cannot be recorded: {error}");
        }
    }
}

/// A queued command works where the server does, and adds to the server's variables.
fn served_flags(state: &State, given: GlobalFlags) -> Result<GlobalFlags> {
    let served = state.workspace.options().clone();
    let mut vars = served.vars;
    vars.extend(given.load_options()?.vars);
    Ok(GlobalFlags {
        project_dir: Some(state.workspace.root().to_owned()),
        profiles_dir: served.profiles_dir,
        profile: served.profile,
        target: Some(state.scope().target().to_owned()),
        target_path: served.target_path,
        vars: Some(serde_json::to_string(&Json::Object(vars)).context("cannot pass on --vars")?),
        threads: given.threads.or(served.threads),
        version_check: given.version_check && !served.no_version_check,
        ..given
    })
}

/// `None` when no node is to blame, as after a mistake in a file, and the whole command is to be repeated.
fn unfinished_nodes(state: &State, run: i64) -> Result<Option<HashSet<String>>> {
    let store = Store::open(&state.own_session())?;
    let mut unfinished: HashSet<String> =
        store.run_plan(run)?.into_iter().map(|node| node.unique_id).collect();
    for node in store.run_nodes(run)? {
        if node.status.is_some_and(|status| !status.is_failure() && status != Status::Skipped) {
            unfinished.remove(&node.unique_id);
        }
    }
    Ok(Some(unfinished).filter(|nodes| !nodes.is_empty()))
}
