//! One snapshot: its facts, and a tab for each thing to do with it.

use leptos::prelude::*;
use tidemark_report::snapshot::Overview;

use super::history::HistoryTab;
use super::integrity::IntegrityTab;
use super::moments::{AsOfTab, DiffTab};
use super::parts::integrity_badge;
use super::runs::{LastRunTab, PreviewTab};
use super::server::{Listed, snapshot_overview};
use super::sizes::Sizes;
use crate::links;
use crate::runs::{RunButton, command_line};
use crate::ui::{
    Card, Empty, ErrorView, Fact, Icon, Loaded, Page, Query, Tab, Tabs, icon, load, param, query,
};

/// What belongs to one tab, and is dropped from the address on leaving it.
const TAB_STATE: &[&str] = &["page", "change", "key", "at", "since"];

/// The snapshot that the tabs are about.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub name: Memo<String>,
    pub listed: Loaded<Listed>,
}

impl Subject {
    pub fn read<T>(self, read: impl FnOnce(&Overview) -> Option<T>) -> Option<T> {
        self.listed.map(|listed| read(&listed.overview)).flatten()
    }

    /// Changes with every run and undo, for loads that do not follow refreshes by themselves.
    pub fn revision(self) -> Option<(i64, bool)> {
        self.read(|overview| overview.runs.first().map(|run| (run.id, run.is_undone)))
    }

    pub fn command(self, flags: &'static [&'static str]) -> Signal<String> {
        Signal::derive(move || {
            let name = self.name.get();
            command_line(["snapshot", "--select", &name].into_iter().chain(flags.iter().copied()))
        })
    }
}

fn tab_href(tab: Query, key: &str) -> String {
    tab.href_with(key, &TAB_STATE.iter().map(|state| (*state, "")).collect::<Vec<_>>())
}

#[component]
pub fn SnapshotPage() -> impl IntoView {
    let (name, tab) = (param("name"), query("tab"));
    let subject = Subject { name, listed: load(move || name.get(), snapshot_overview) };
    let exists = Memo::new(move |_| subject.listed.map(|_| ()).is_some());
    let has_history = Memo::new(move |_| subject.read(|overview| Some(overview.has_table)) == Some(true));
    let sizes = Sizes::of(move || Vec::from_iter(subject.read(|overview| Some(overview.clone()))));
    let show_run = Callback::new(move |_| {
        if untrack(|| tab.get()) == "preview" {
            tab.set_with("", &[("page", ""), ("change", "")]);
        }
    });
    let badges = move || {
        move || {
            subject.read(|overview| overview.has_table.then(|| integrity_badge(overview.integrity.as_ref())))
        }
    };
    let actions = move || {
        move || {
            exists.get().then(|| {
                view! {
                    <a class="button" href=move || tab_href(tab, "preview")>{icon(Icon::Search)}"Preview"</a>
                    <RunButton command=subject.command(&[]) label="Run snapshot" primary=true on_done=show_run />
                }
            })
        }
    };
    let tabs = move || {
        let tabs = [
            ("", "Last run"),
            ("preview", "Next run"),
            ("history", "History"),
            ("as-of", "As of"),
            ("diff", "Between"),
            ("integrity", "Integrity"),
        ];
        let tabs = tabs.map(|(key, label)| Tab::new(key, label)).to_vec();
        view! {
            <Tabs query=tab tabs resets=TAB_STATE />
            {move || panel(subject, &tab.get(), has_history)}
        }
    };
    view! {
        <Page title=name parent=("Snapshots", "/snapshots") badges actions>
            {subject.listed.view(move |listed| facts(listed, sizes))}
            {move || exists.get().then(tabs)}
        </Page>
    }
}

fn facts(Listed { overview, error }: Listed, sizes: Sizes) -> AnyView {
    let Overview { name, unique_id, relation, strategy, key, hard_deletes, has_table, .. } = overview;
    let sizes = has_table.then(|| {
        let [versions, open] = sizes.counts(&name);
        view! {
            <Fact label="Versions">{versions}</Fact>
            <Fact label="Open rows">{open}</Fact>
        }
    });
    view! {
        <Card>
            <dl class="facts inline">
                <Fact label="Table"><a class="mono" href=links::node(&unique_id)>{relation}</a></Fact>
                <Fact label="Strategy">{strategy}</Fact>
                <Fact label="Key"><span class="mono">{key.join(", ")}</span></Fact>
                <Fact label="Hard deletes">{hard_deletes}</Fact>
                {sizes}
            </dl>
        </Card>
        {error.map(|diagnostic| view! { <ErrorView diagnostic /> })}
    }
    .into_any()
}

fn panel(subject: Subject, tab: &str, has_history: Memo<bool>) -> AnyView {
    match tab {
        "preview" => view! { <PreviewTab subject /> }.into_any(),
        _ if !has_history.get() => {
            let command = format!("tidemark snapshot --select {}", subject.name.get());
            let detail = "The first run records every row as it is now.";
            view! { <Card><Empty title="No history yet" detail icon=Icon::History command /></Card> }
                .into_any()
        }
        "history" => view! { <HistoryTab subject /> }.into_any(),
        "as-of" => view! { <AsOfTab subject /> }.into_any(),
        "diff" => view! { <DiffTab subject /> }.into_any(),
        "integrity" => view! { <IntegrityTab subject /> }.into_any(),
        _ => view! { <LastRunTab subject /> }.into_any(),
    }
}
