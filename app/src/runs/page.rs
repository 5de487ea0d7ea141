//! One run: its progress, timeline, nodes and log.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::run::Level;
use tidemark_report::runs::{RunDetail, RunQuery, RunState, RunSummary};

use super::gantt::gantt;
use super::list::{search_box, started_by};
use super::panels::{chosen_node, log_panel, nodes_panel};
use super::status::{opening_task, progress_bar, reload_while, tally_text};
use super::{cancel_run, read_run, retry_run, run_badge};
use crate::links;
use crate::ui::{
    Ago, Button, ButtonKind, Card, ErrorView, Fact, Icon, Loaded, Notice, Page, Query, Tab, Tabs, Tone,
    format, load, param, query, task, use_may,
};

/// The state of the page that is kept in its address.
#[derive(Clone, Copy)]
struct Address {
    tab: Query,
    search: Query,
    level: Query,
    node: Query,
    page: Query,
}

impl Address {
    fn run_query(&self) -> RunQuery {
        let level = match self.level.get().as_str() {
            "debug" => Level::Debug,
            "warn" => Level::Warn,
            "error" => Level::Error,
            _ => Level::Info,
        };
        RunQuery {
            search: self.search.get(),
            level: (self.tab.get() == "log").then_some(level),
            node: Some(self.node.get()).filter(|node| !node.is_empty()),
            page: self.page.index(),
        }
    }
}

#[component]
pub fn RunPage() -> impl IntoView {
    let id = param("id");
    let address = Address {
        tab: query("tab"),
        search: query("q"),
        level: query("level"),
        node: query("node"),
        page: query("page"),
    };
    let detail = load(move || (id.get(), address.run_query()), |(id, query)| read_run(id, query));
    reload_while(detail, |detail| !detail.run.state.is_over());
    let state = Memo::new(move |_| detail.map(|detail| detail.run.state));
    let can_retry = Memo::new(move |_| detail.map(|detail| detail.can_retry) == Some(true));
    let has_run = Memo::new(move |_| state.get().is_some());
    let (cancel, retry, may_run) = (task(), opening_task(), use_may(Role::Operator));
    let actions = move || {
        let id = id.get().parse().ok().filter(|_| may_run.get())?;
        if !state.get()?.is_over() {
            let stop = move || cancel.run(cancel_run(id));
            return Some(view! { <Button kind=ButtonKind::Danger icon=Icon::Stop busy=cancel.busy() on_click=stop>"Cancel"</Button> }.into_any());
        }
        let again = move || retry.run(retry_run(id));
        can_retry.get().then(|| {
            view! { <Button kind=ButtonKind::Primary icon=Icon::Refresh busy=retry.busy() on_click=again>"Retry failed"</Button> }
                .into_any()
        })
    };
    view! {
        <Page
            title=Signal::derive(move || format!("Run #{}", id.read()))
            parent=("Runs", "/runs")
            badges=move || move || detail.map(|detail| run_badge(&detail.run))
            actions=move || actions
        >
            {cancel.view(|()| ())}
            {retry.view(|_| ())}
            {detail.view(move |detail| view! { {summary(detail.run)}{gantt(detail.timeline, address.node)} })}
            {move || has_run.get().then(|| lower_half(detail, &address))}
        </Page>
    }
}

/// Apart from the rest, so that a refresh leaves the filter's focus and the SQL's scrolling alone.
fn lower_half(detail: Loaded<RunDetail>, address: &Address) -> AnyView {
    let Address { tab, search, level, node, page } = *address;
    let chosen =
        Memo::new(move |_| detail.map(|detail| Some((detail.chosen.clone()?, detail.run.state))).flatten());
    let levels = move || {
        let tabs = [("debug", "Debug"), ("", "Info"), ("warn", "Warnings"), ("error", "Errors")];
        let tabs = tabs.map(|(key, label)| Tab::new(key, label)).to_vec();
        (tab.get() == "log").then(|| view! { <Tabs query=level tabs label="Least level" segmented=true /> })
    };
    let panel = move || {
        let shows_log = tab.get() == "log";
        detail.map(
            |detail| if shows_log { log_panel(detail.log.clone()) } else { nodes_panel(detail, node, page) },
        )
    };
    view! {
        {move || chosen.get().map(|((chosen, sql), state)| chosen_node(chosen, sql, state, node))}
        <div class="row spread">
            <Tabs query=tab tabs=vec![Tab::new("", "Nodes"), Tab::new("log", "Log")] />
            <div class="row">{levels}{search_box(search, "Filter")}</div>
        </div>
        {panel}
    }
    .into_any()
}

fn summary(run: RunSummary) -> AnyView {
    let (started_by, took) = (started_by(&run), run.seconds().map(format::duration));
    let progress = (!run.state.is_over()).then(|| {
        let doing = match run.state {
            RunState::Queued => "Waiting for a free worker".to_owned(),
            _ => run.activity.clone().unwrap_or_default(),
        };
        view! { <div class="run-progress">{progress_bar(&run)}<span class="muted truncate">{doing}</span></div> }
    });
    let notice = match (run.state, &run.cancelled_by) {
        (RunState::Interrupted, _) => Some(
            "The process that ran this died or was stopped. Nodes that had not finished were undone."
                .to_owned(),
        ),
        (RunState::Cancelled, Some(name)) => Some(format!("Cancelled by {name}.")),
        (RunState::Running, Some(name)) => {
            Some(format!("{name} asked to cancel. Its queries are being stopped."))
        }
        _ => None,
    };
    view! {
        <Card>
            <code class="run-command">{format!("tidemark {}", run.command)}</code>
            <dl class="facts inline">
                <Fact label="Target">{run.target}</Fact>
                <Fact label="Started by">{started_by}</Fact>
                <Fact label="When"><Ago at=run.started_at.unwrap_or(run.queued_at) /></Fact>
                {took.map(|took| view! { <Fact label="Took">{took}</Fact> })}
                <Fact label="Nodes">{tally_text(run.tally)}</Fact>
                {run.retry_of.map(|id| view! { <Fact label="Retry of"><a href=links::run(id)>{format!("Run #{id}")}</a></Fact> })}
            </dl>
            {progress}
        </Card>
        {notice.map(|title| view! { <Notice tone=Tone::Unknown title /> })}
        {run.error.map(|diagnostic| view! { <ErrorView diagnostic /> })}
    }
    .into_any()
}
