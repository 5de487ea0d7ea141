//! A button that queues a command and follows its run.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::Role;
use tidemark_report::run::Status;
use tidemark_report::runs::{RunNode, RunProgress, RunState, RunSummary};

use super::status::{progress_bar, tally_text};
use super::{cancel_run, run_badge, start_run, watch_run};
use crate::ui::{Activity, Button, ButtonKind, Confirm, ErrorView, Icon, activity, format, icon, use_may};
use crate::{ProblemKind, links};

const FIRST_POLL: Duration = Duration::from_millis(100);
const SLOWEST_POLL: Duration = Duration::from_secs(1);

/// The run goes on if the page is left. When it ends, every `load` on the page asks again.
#[component]
pub fn RunButton(
    /// A command line without `tidemark`; see [`command_line`](super::command_line).
    #[prop(into)]
    command: Signal<String>,
    #[prop(into)] label: Signal<String>,
    #[prop(optional)] primary: bool,
    #[prop(default = Icon::Play)] icon: Icon,
    #[prop(optional, into)] disabled: Signal<bool>,
    /// A question to ask first.
    #[prop(optional, into)]
    confirm: Option<String>,
    #[prop(optional, into)] on_done: Option<Callback<RunSummary>>,
) -> impl IntoView {
    let follower = Follower {
        busy: RwSignal::new(false),
        progress: RwSignal::new(None),
        errors: RwSignal::new(Vec::new()),
        activity: activity(),
        on_done,
    };
    // The router keeps a button when only the address changes, and the last result is then another's.
    let command = Memo::new(move |_| command.get());
    Effect::new(move || {
        command.track();
        if !follower.busy.get_untracked() {
            follower.progress.set(None);
        }
    });
    let may_run = use_may(Role::Operator);
    let asking = RwSignal::new(false);
    let start = move || follower.start(command.get_untracked());
    let must_ask = confirm.is_some();
    let dialog = confirm.map(|question| {
        view! { <Confirm open=asking title=label question action=label kind=ButtonKind::Primary on_confirm=start /> }
    });
    let title = move || {
        if may_run.get() {
            format!("tidemark {}", command.read())
        } else {
            "Needs the operator role".to_owned()
        }
    };
    view! {
        <div class="run-button">
            <Button
                kind=if primary { ButtonKind::Primary } else { ButtonKind::Plain }
                icon
                busy=follower.busy
                disabled=Signal::derive(move || disabled.get() || !may_run.get())
                on_click=move || if must_ask { asking.set(true) } else { start() }
                attr:title=title
            >
                {label}
            </Button>
            <div class="run-button-status" role="status">{move || follower.progress.get().map(status_view)}</div>
            {move || errors_view(follower.errors)}
            {dialog}
        </div>
    }
    .into_any()
}

#[component]
pub fn BuildEverything() -> impl IntoView {
    view! { <RunButton command="build" label="Build everything" confirm="Build and test every node of the project?" /> }
}

#[derive(Clone, Copy)]
struct Follower {
    busy: RwSignal<bool>,
    progress: RwSignal<Option<RunProgress>>,
    errors: RwSignal<Vec<Diagnostic>>,
    activity: Activity,
    on_done: Option<Callback<RunSummary>>,
}

impl Follower {
    fn start(self, command: String) {
        self.busy.set(true);
        self.progress.set(None);
        self.errors.set(Vec::new());
        spawn_local(async move {
            match start_run(command).await {
                Ok(id) => self.poll(id, FIRST_POLL),
                Err(problem) => self.end(vec![problem.diagnostic]),
            }
        });
    }

    fn poll(self, id: i64, wait: Duration) {
        if !self.busy.is_disposed() {
            set_timeout(move || spawn_local(self.look(id, wait)), wait);
        }
    }

    async fn look(self, id: i64, waited: Duration) {
        let again = move || self.poll(id, (waited + waited / 4).min(SLOWEST_POLL));
        match watch_run(id).await {
            Ok(progress) => {
                self.errors.try_set(Vec::new());
                self.progress.try_set(Some(progress.clone()));
                if progress.run.state.is_over() { self.finish(progress) } else { again() }
            }
            // The run outlives a server or database that is away for a moment.
            Err(problem) if problem.kind == ProblemKind::Failed => {
                self.errors.try_set(vec![problem.diagnostic]);
                again();
            }
            Err(problem) => self.end(vec![problem.diagnostic]),
        }
    }

    fn finish(self, RunProgress { run, highlights }: RunProgress) {
        // A stale source, a failed test and drift are findings, which the page shows in its own way.
        let is_finding = |node: &RunNode| node.finding().is_some() || node.status == Some(Status::Fail);
        let of_nodes = highlights
            .into_iter()
            .filter(|node| !is_finding(node))
            .filter_map(|node| Some(node.error?.context(node.name)));
        let errors = run.error.clone().into_iter().chain(of_nodes).filter(|_| run.state == RunState::Failed);
        self.end(errors.collect());
        if let Some(on_done) = self.on_done {
            on_done.try_run(run);
        }
        self.activity.refresh();
    }

    fn end(self, errors: Vec<Diagnostic>) {
        self.busy.try_set(false);
        self.errors.try_set(errors);
    }
}

fn status_view(RunProgress { run, highlights }: RunProgress) -> AnyView {
    let id = run.id;
    if !run.state.is_over() {
        let text = match (&run.cancelled_by, run.state, &run.activity) {
            (Some(_), ..) => "Cancelling…".to_owned(),
            (_, RunState::Queued, _) => "Waiting in the queue".to_owned(),
            (.., Some(activity)) => activity.clone(),
            _ if run.tally.planned == 0 => "Starting…".to_owned(),
            _ => tally_text(run.tally),
        };
        // A cancel that comes too late shows as the run's own ending.
        let cancel = move |_| spawn_local(async move { drop(cancel_run(id).await) });
        return view! {
            {progress_bar(&run)}
            <a class="truncate" href=links::run(id)>{text}</a>
            <button type="button" class="button quiet small" on:click=cancel>"Cancel"</button>
        }
        .into_any();
    }
    let own_words = match highlights.as_slice() {
        [only] if run.tally.planned == 1 && only.error.is_none() => only.message.clone(),
        _ => None,
    };
    let outcome = own_words.or_else(|| (run.tally.planned > 0).then(|| tally_text(run.tally)));
    let text = outcome.into_iter().chain(run.seconds().map(format::duration)).collect::<Vec<_>>().join(" · ");
    view! {
        {run_badge(&run)}
        <a class="truncate" href=links::run(id) title=text.clone()>{text.clone()}</a>
    }
    .into_any()
}

/// Floats over the page, since a button may sit in a header or a table cell.
fn errors_view(errors: RwSignal<Vec<Diagnostic>>) -> Option<AnyView> {
    let shown = errors.get();
    (!shown.is_empty()).then(|| {
        view! {
            <div class="run-errors">
                <button type="button" class="button square" aria-label="Dismiss" on:click=move |_| errors.set(Vec::new())>
                    {icon(Icon::Close)}
                </button>
                {shown.into_iter().map(|diagnostic| view! { <ErrorView diagnostic /> }).collect_view()}
            </div>
        }
        .into_any()
    })
}
