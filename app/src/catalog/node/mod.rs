//! A node's page: the header, and one file for each tab.

mod about;
mod code;
mod columns;
mod history;
mod parts;
mod rows;
mod storage;
mod tests;

use leptos::prelude::*;
pub(crate) use parts::health_label;
pub(super) use parts::{concern_row, health_mark, prose};

use self::parts::outcome_badge;
use super::tree::OpenNode;
use super::{Kind, NodeDetail, Presence, SourceState, requests, site};
use crate::runs::{RunButton, command_line};
use crate::ui::{Ago, Badge, Card, Fact, Icon, Loaded, Page, Tab, Tabs, format, icon, load, param, query};
use crate::{freshness, links};

#[component]
pub fn NodePage() -> impl IntoView {
    let id = if site().is_some() {
        let node = query("node");
        Memo::new(move |_| node.get())
    } else {
        param("id")
    };
    if let Some(OpenNode(open)) = use_context() {
        Effect::new(move || open.set(Some(id.get())));
        on_cleanup(move || _ = open.try_set(None));
    }
    let node = load(move || id.get(), requests::node);
    let title =
        Signal::derive(move || node.map(|node| node.node.name.clone()).unwrap_or_else(|| "Node".to_owned()));
    let subtitle = Signal::derive(move || node.map(|node| node.path.clone()).unwrap_or_default());
    let badges = move || move || node.map(badges);
    view! { <Page title subtitle badges actions=move || actions(node)>{body(node)}</Page> }
}

fn badges(node: &NodeDetail) -> AnyView {
    let (kind, tone) = (node.node.kind, node.node.health);
    let has_health = site().is_none() && (kind.is_run() || kind == Kind::Source);
    let reasons: Vec<String> =
        node.concerns.iter().map(|concern| format!("{} {}", concern.subject, concern.text)).collect();
    view! {
        <span class="tag">{kind.symbol()}{kind.label()}</span>
        {has_health.then(|| view! { <Badge tone label=health_label(tone) title=reasons.join("\n") /> })}
    }
    .into_any()
}

/// What the header offers. It changes less often than the node, so a button outlives the run that it starts.
#[derive(Clone, PartialEq)]
struct Offers {
    links: Vec<(&'static str, String, Icon)>,
    commands: Vec<(&'static str, String)>,
}

fn offers(node: &NodeDetail) -> Offers {
    let mut offers = Offers { links: Vec::new(), commands: Vec::new() };
    let (Some(selector), kind, name) = (&node.selector, node.node.kind, &node.node.name) else {
        return offers;
    };
    let in_graph = match kind {
        Kind::Model | Kind::Seed | Kind::Snapshot | Kind::Analysis => Some(name),
        Kind::Source | Kind::Exposure => Some(&format!("{}:{name}", kind.label().to_lowercase())),
        _ => None,
    };
    offers
        .links
        .extend(in_graph.map(|name| ("Lineage", links::lineage(&format!("+{name}+")), Icon::Lineage)));
    if site().is_some() {
        return offers;
    }
    offers.links.extend(match kind {
        Kind::Source => Some(("Freshness", "/freshness".to_owned(), Icon::Clock)),
        Kind::Seed => Some(("Upload", links::seed(name), Icon::Upload)),
        Kind::Snapshot => Some(("History", links::snapshot(name), Icon::History)),
        _ if node.materialized.as_deref() == Some("incremental") => {
            Some(("Compare", links::compare(name), Icon::Compare))
        }
        _ => None,
    });
    if kind.is_test() || !node.tests.is_empty() {
        offers.commands.push(("Test", command_line(["test", "--select", selector])));
    }
    if kind.is_run() && !kind.is_test() && node.materialized.as_deref() != Some("ephemeral") {
        offers.commands.push(("Build", command_line(["build", "--select", selector])));
    }
    offers
}

fn actions(node: Loaded<NodeDetail>) -> AnyView {
    let offers = Memo::new(move |_| node.map(offers));
    let link = |(label, href, symbol)| view! { <a class="button" href=href>{icon(symbol)}{label}</a> };
    let button = |(label, command): (&'static str, String)| view! { <RunButton command label primary={label == "Build"} /> };
    (move || {
        let Offers { links, commands } = offers.get()?;
        Some(view! {
            {links.into_iter().map(link).collect_view()}
            {commands.into_iter().map(button).collect_view()}
        })
    })
    .into_any()
}

fn body(node: Loaded<NodeDetail>) -> AnyView {
    let tab = query("tab");
    node.view(move |node| {
        let tabs = tabs(&node);
        let keys: Vec<String> = tabs.iter().map(|tab| tab.key().to_owned()).collect();
        let summary = summary(&node);
        let panel = move || match Some(tab.get()).filter(|key| keys.contains(key)).as_deref() {
            Some("columns") => view! { <columns::Columns node=node.clone() /> }.into_any(),
            Some("tests") => view! { <tests::Tests tests=node.tests.clone() /> }.into_any(),
            Some("code") => view! { <code::Code node=node.clone() /> }.into_any(),
            Some("data") => view! { <rows::Preview node=node.clone() /> }.into_any(),
            Some("runs") => view! { <history::Runs node=node.clone() /> }.into_any(),
            Some("storage") => view! { <storage::Storage node=node.clone() /> }.into_any(),
            _ => view! { <about::About node=node.clone() /> }.into_any(),
        };
        view! {
            {summary}
            <Tabs query=tab tabs resets=&["page", "column"] />
            {panel}
        }
    })
}

fn tabs(node: &NodeDetail) -> Vec<Tab> {
    let (kind, is_live) = (node.node.kind, site().is_none());
    let has_rows = node.relation.is_some() || matches!(kind, Kind::Model | Kind::Analysis);
    let columns = if kind == Kind::Macro { "Arguments" } else { "Columns" };
    let tabs = [
        (true, Tab::new("", "Overview")),
        (has_rows || !node.columns.is_empty(), Tab::new("columns", columns).count(node.columns.len() as u64)),
        (has_rows && kind != Kind::Analysis, Tab::new("tests", "Tests").count(node.tests.len() as u64)),
        (node.code.is_some(), Tab::new("code", "Code")),
        (is_live && has_rows, Tab::new("data", "Data")),
        (is_live && kind == Kind::Test, Tab::new("data", "Failing rows")),
        (is_live && kind.is_run(), Tab::new("runs", "Runs")),
        (is_live && node.relation.is_some() && kind != Kind::Seed, Tab::new("storage", "Performance")),
    ];
    tabs.into_iter().filter_map(|(is_shown, tab)| is_shown.then_some(tab)).collect()
}

/// The line of facts under the name, and whatever is wrong.
fn summary(node: &NodeDetail) -> AnyView {
    let fact = |label: &'static str, value: AnyView| view! { <Fact label>{value}</Fact> };
    let text = |label, value: Option<String>| value.map(|value| fact(label, value.into_any()));
    let last = node.last.as_ref().map(|last| {
        let run =
            view! { <a href=links::run(last.run_id)>{outcome_badge(Some(last))}</a>" "<Ago at=last.at /> };
        fact("Last run", run.into_any())
    });
    let (rows, size) = match node.presence {
        Presence::Found { rows, rows_are_exact, bytes } => (
            rows.map(|rows| format!("{}{}", if rows_are_exact { "" } else { "about " }, format::count(rows))),
            bytes.map(format::bytes),
        ),
        Presence::Absent if node.node.kind == Kind::Source => (Some("Not in the database".to_owned()), None),
        Presence::Absent => (Some("Not built yet".to_owned()), None),
        Presence::Unknown => (None, None),
    };
    let time = |label, at: Option<_>| at.map(|at| fact(label, view! { <Ago at /> }.into_any()));
    let freshness = node.freshness.map(|SourceState { standing, .. }| {
        fact(
            "Freshness",
            view! { <Badge tone=freshness::tone(standing) label=standing.label() /> }.into_any(),
        )
    });
    let facts = [
        freshness,
        time("Newest row", node.freshness.and_then(|state| state.loaded_at)),
        time("Checked", node.freshness.and_then(|state| state.checked_at)),
        last,
        text("Took", node.last.as_ref().map(|last| format::duration(last.seconds))),
        text("Materialized as", node.materialized.as_ref().map(|name| name.replace('_', " "))),
        node.relation.clone().map(|name| fact("Relation", view! { <code>{name}</code> }.into_any())),
        text("Rows", rows),
        text("Size", size),
        text("Owner", node.owner.clone()),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    let concerns = node.concerns.iter().cloned().map(concern_row).collect_view();
    view! {
        {(!facts.is_empty()).then(|| view! { <dl class="facts inline">{facts}</dl> })}
        {(!node.concerns.is_empty()).then(|| view! { <Card flush=true><ul class="list concerns">{concerns}</ul></Card> })}
    }
    .into_any()
}
