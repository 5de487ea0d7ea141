//! The list of runs, and the form that starts one.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::runs::{Origin, RunFilter, RunState, RunSummary};

use super::status::{opening_task, reload_while, tally_text};
use super::{RUNS_PER_PAGE, command_line, list_runs, run_badge, start_run};
use crate::links;
use crate::ui::{
    Ago, Button, ButtonKind, Card, Checkbox, Empty, Field, Heading, Icon, Page, Query, Select, Tab, Table,
    Tabs, TextInput, format, load, query, use_may,
};

/// Each command that the form offers, and whether it takes `--full-refresh`.
const COMMANDS: [(&str, bool); 7] = [
    ("build", true),
    ("run", true),
    ("test", false),
    ("seed", true),
    ("snapshot", false),
    ("source freshness", false),
    ("compare", false),
];

#[component]
pub fn RunsPage() -> impl IntoView {
    let (state, schedule, search, before) = (query("state"), query("schedule"), query("q"), query("before"));
    let filter = move || RunFilter {
        state: RunState::parse(&state.get()),
        schedule: Some(schedule.get()).filter(|name| !name.is_empty()),
        search: search.get(),
        before: before.get().parse().ok(),
    };
    let runs = load(filter, list_runs);
    reload_while(runs, |runs| runs.iter().any(|run| !run.state.is_over()));
    let may_run = use_may(Role::Operator);
    let tabs = [("", "All"), ("running", "Running"), ("failed", "Failed"), ("succeeded", "Succeeded")];
    let of_schedule = move || {
        let name = schedule.get();
        (!name.is_empty()).then(|| {
            view! { <a class="tag" href=schedule.href("") title="Show all runs">{format!("Schedule {name} ×")}</a> }
        })
    };
    view! {
        <Page title="Runs" subtitle="Everything that ran, from a terminal, a page, a schedule or the API.">
            {move || may_run.get().then(StartForm)}
            <div class="row spread">
                <div class="row">
                    <Tabs
                        query=state
                        tabs=tabs.map(|(key, label)| Tab::new(key, label)).to_vec()
                        label="State"
                        resets=&["before"]
                        segmented=true
                    />
                    {of_schedule}
                </div>
                {search_box(search, "Filter by command or author")}
            </div>
            {runs.view(move |runs| runs_table(runs, before, filter() != RunFilter::default()))}
        </Page>
    }
}

/// Keeps what is typed in the address, and goes back to the first page.
pub(super) fn search_box(search: Query, label: &'static str) -> AnyView {
    let input = NodeRef::<leptos::html::Input>::new();
    // The address lags behind the keys, so the box follows it only when it was changed from elsewhere.
    Effect::new(move || {
        let text = search.get();
        if let Some(input) = input.get().filter(|input| input.matches(":focus") != Ok(true)) {
            input.set_value(&text);
        }
    });
    view! {
        <input
            node_ref=input
            type="search"
            class="run-search"
            placeholder=label
            aria-label=label
            value=untrack(|| search.get())
            on:input=move |event| search.replace(&event_target_value(&event), &[("page", ""), ("before", "")])
        />
    }
    .into_any()
}

#[component]
fn StartForm() -> impl IntoView {
    let preset = query("select");
    let (verb, select) = (RwSignal::new("build".to_owned()), RwSignal::new(untrack(|| preset.get())));
    let (exclude, full_refresh) = (RwSignal::new(String::new()), RwSignal::new(false));
    let can_refresh = move || COMMANDS.contains(&(verb.read().as_str(), true));
    let command = move || {
        let (verb, select, exclude) = (verb.get(), select.get(), exclude.get());
        let mut words: Vec<&str> = verb.split(' ').collect();
        for (flag, selector) in [("--select", select.trim()), ("--exclude", exclude.trim())] {
            if !selector.is_empty() {
                words.extend([flag, selector]);
            }
        }
        words.extend((full_refresh.get() && can_refresh()).then_some("--full-refresh"));
        command_line(words)
    };
    let start = opening_task();
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        start.run(start_run(untrack(command)));
    };
    let refresh_box = move || {
        can_refresh()
            .then(|| view! { <Checkbox label="Full refresh" checked=full_refresh on_change=move |on| full_refresh.set(on) /> })
    };
    view! {
        <Card>
            <form class="row end run-form" on:submit=submit>
                <Field label="Command">
                    <Select
                        options=COMMANDS.map(|(verb, _)| (verb.to_owned(), verb.to_owned())).to_vec()
                        value=verb
                        on_change=move |chosen| verb.set(chosen)
                    />
                </Field>
                <Field label="Select"><TextInput value=select placeholder="Everything, or: +orders tag:nightly" /></Field>
                <Field label="Exclude"><TextInput value=exclude placeholder="Nothing" /></Field>
                {refresh_box}
                <Button kind=ButtonKind::Primary icon=Icon::Play busy=start.busy()>"Start run"</Button>
            </form>
            <code class="muted">{move || format!("tidemark {}", command())}</code>
            {start.view(|_| ())}
        </Card>
    }
    .into_any()
}

fn runs_table(runs: Vec<RunSummary>, before: Query, is_filtered: bool) -> AnyView {
    if runs.is_empty() {
        let empty = if is_filtered {
            view! { <Empty title="No run matches" icon=Icon::Search><a class="button" href="/runs">"Show all"</a></Empty> }
                .into_any()
        } else {
            view! { <Empty title="Nothing has run yet" icon=Icon::Play command="tidemark build" /> }
                .into_any()
        };
        return view! { <Card>{empty}</Card> }.into_any();
    }
    let older =
        runs.last().filter(|_| runs.len() == RUNS_PER_PAGE).map(|last| before.href(&last.id.to_string()));
    let newest = (!before.get().is_empty()).then(|| before.href(""));
    let pager = (older.is_some() || newest.is_some()).then(|| {
        view! {
            <div class="pager">
                {newest.map(|href| view! { <a class="button" href=href>"Newest"</a> })}
                {older.map(|href| view! { <a class="button" href=href>"Older"</a> })}
            </div>
        }
    });
    let mut headings = ["Run", "State", "Nodes", "Target", "Started by", "When"].map(Heading::from).to_vec();
    headings.push(Heading::number("Took"));
    view! {
        <Card flush=true>
            <Table label="Runs" headings>{runs.into_iter().map(run_row).collect_view()}</Table>
            {pager}
        </Card>
    }
    .into_any()
}

fn run_row(run: RunSummary) -> AnyView {
    let (badge, started_by, took) = (run_badge(&run), started_by(&run), run.seconds().map(format::duration));
    view! {
        <tr>
            <td>
                <a class="run-link" href=links::run(run.id) title=run.command.clone()>
                    <span class="muted">{format!("#{}", run.id)}</span>
                    <code class="truncate">{run.command.clone()}</code>
                    {run.retry_of.map(|_| view! { <span class="tag">"retry"</span> })}
                </a>
            </td>
            <td>{badge}</td>
            <td class="nowrap">{if run.tally.planned > 0 { tally_text(run.tally) } else { "–".to_owned() }}</td>
            <td>{run.target}</td>
            <td class="nowrap">{started_by}</td>
            <td><Ago at=run.started_at.unwrap_or(run.queued_at) /></td>
            <td class="number">{took}</td>
        </tr>
    }
    .into_any()
}

pub(super) fn started_by(run: &RunSummary) -> String {
    match (&run.schedule, run.origin) {
        (Some(schedule), Origin::Schedule) => format!("schedule {schedule}"),
        (Some(schedule), _) => format!("{} · schedule {schedule}", run.author),
        (None, Origin::Api) => format!("{} · API", run.author),
        (None, origin) => format!("{} · {}", run.author, origin.as_str()),
    }
}
