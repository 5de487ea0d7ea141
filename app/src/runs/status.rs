//! How the state of a run or a node reads.

use std::time::Duration;

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use tidemark_report::run::Status;
use tidemark_report::runs::{Finding, RunNode, RunState, RunSummary, Tally};

use crate::links;
use crate::ui::{Badge, Loaded, Task, Tone, format, task};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub fn status_tone(status: Status) -> Tone {
    match status {
        Status::Success | Status::Pass => Tone::Good,
        Status::Warn => Tone::Warn,
        Status::Skipped | Status::NoOp => Tone::Unknown,
        Status::Fail | Status::Error | Status::RuntimeError | Status::PartialSuccess => Tone::Bad,
    }
}

pub(crate) fn run_look(run: &RunSummary) -> (Tone, &'static str) {
    match run.state {
        RunState::Queued => (Tone::Unknown, "Queued"),
        RunState::Running => (Tone::Info, "Running"),
        RunState::Succeeded => (Tone::Good, "Succeeded"),
        RunState::Failed => match run.finding() {
            Some(Finding::Drift) => (Tone::Bad, "Found drift"),
            Some(Finding::StaleSource) => (Tone::Bad, "Found stale data"),
            None => (Tone::Bad, "Failed"),
        },
        RunState::Cancelled => (Tone::Unknown, "Cancelled"),
        RunState::Interrupted => (Tone::Warn, "Interrupted"),
    }
}

pub(crate) fn run_badge(run: &RunSummary) -> AnyView {
    let (tone, label) = run_look(run);
    view! { <Badge tone label /> }.into_any()
}

pub(super) fn node_badge(node: &RunNode, run: RunState) -> AnyView {
    let (tone, label) = match (node.status, node.started_at, run.is_over()) {
        (Some(status), ..) => match node.finding() {
            Some(Finding::Drift) => (Tone::Bad, "drift"),
            Some(Finding::StaleSource) => (Tone::Bad, "stale"),
            None => (status_tone(status), status.as_str()),
        },
        (None, Some(_), false) => (Tone::Info, "running"),
        (None, Some(_), true) => (Tone::Warn, "interrupted"),
        (None, None, false) => (Tone::Unknown, "waiting"),
        (None, None, true) => (Tone::Unknown, "not run"),
    };
    view! { <Badge tone label /> }.into_any()
}

/// `12 nodes, 1 failed`, or `3 of 12 nodes` until all have ended.
pub(super) fn tally_text(tally: Tally) -> String {
    let Tally { planned, finished, failed, warned, skipped, drifted, stale } = tally;
    let all = format::plural(planned, "node");
    let mut parts =
        vec![if finished < planned { format!("{} of {all}", format::count(finished)) } else { all }];
    let failed = failed.saturating_sub(drifted + stale);
    for (count, label) in
        [(failed, "failed"), (drifted, "drifted"), (stale, "stale"), (warned, "warned"), (skipped, "skipped")]
    {
        parts.extend((count > 0).then(|| format!("{} {label}", format::count(count))));
    }
    parts.join(", ")
}

pub(super) fn progress_bar(run: &RunSummary) -> AnyView {
    let Tally { planned, finished, .. } = run.tally;
    // Without a value the bar sweeps, which suits a single long node.
    let value = (finished > 0).then_some(finished);
    view! { <progress max=planned.max(1) value=value aria-label="Nodes finished"></progress> }.into_any()
}

/// Loads again every second for as long as `is_live` holds.
pub(crate) fn reload_while<T: Send + Sync + 'static>(loaded: Loaded<T>, is_live: fn(&T) -> bool) {
    Effect::new(move || {
        if loaded.map(is_live) == Some(true) && !loaded.is_pending() {
            let timer = set_timeout_with_handle(move || loaded.reload(), POLL_INTERVAL);
            on_cleanup(move || timer.iter().for_each(TimeoutHandle::clear));
        }
    });
}

/// A request that queues a run, after which that run's page opens.
pub(super) fn opening_task() -> Task<i64> {
    let (request, navigate) = (task(), use_navigate());
    Effect::new(move || {
        if let Some(id) = request.get() {
            navigate(&links::run(id), NavigateOptions::default());
        }
    });
    request
}
