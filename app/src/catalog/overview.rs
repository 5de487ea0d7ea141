//! The front page: what needs attention, the project's own introduction, and coverage.

use leptos::prelude::*;

use super::node::{concern_row, prose};
use super::{Attention, Coverage, Findings, Kind, Overview, requests, site};
use crate::links;
use crate::runs::BuildEverything;
use crate::ui::{Card, Empty, Heading, Icon, Notice, Page, Stat, Table, Tone, format, load};

#[component]
pub fn OverviewPage() -> impl IntoView {
    let overview = load(|| (), requests::overview);
    let subtitle = Signal::derive(move || overview.map(contents).unwrap_or_default());
    let actions = || site().is_none().then(BuildEverything);
    view! { <Page title="Overview" subtitle actions>{overview.view(body)}</Page> }
}

fn contents(overview: &Overview) -> String {
    let part = |(kind, count): &(Kind, u64)| {
        format!(
            "{} {}",
            format::count(count),
            if *count == 1 { kind.label() } else { kind.plural() }.to_lowercase()
        )
    };
    let parts: Vec<String> = overview.counts.iter().map(part).collect();
    format!(
        "{}: {}",
        overview.project,
        if parts.is_empty() { "no nodes yet".to_owned() } else { parts.join(", ") }
    )
}

fn body(overview: Overview) -> AnyView {
    let Overview { html, folders, whole, findings, .. } = overview;
    let share = |label: &'static str, part: u64, what: &str| {
        let detail = format!("{} of {} {what}", format::count(part), format::count(whole.nodes));
        view! { <Stat label value=format::percent(part, whole.nodes) detail /> }
    };
    let introduction = if html.is_empty() {
        view! {
            <Empty
                title="The project has no introduction yet"
                detail="Put this block in any Markdown file among the models, and its text appears here."
                command="{% docs __overview__ %}\n…\n{% enddocs %}"
            />
        }
        .into_any()
    } else {
        prose(html)
    };
    view! {
        <div class="stats">
            {findings.as_ref().map(finding_stats)}
            {share("Described", whole.described, "have a description")}
            {share("Tested", whole.tested, "have a test")}
        </div>
        {findings.map(attention)}
        <div class="grid overview-cards">
            <Card title="About this project">{introduction}</Card>
            {coverage(folders)}
        </div>
    }
    .into_any()
}

fn finding_stats(findings: &Findings) -> AnyView {
    let ratio = |part: u64, whole: u64| {
        if whole == 0 {
            "–".to_owned()
        } else {
            format!("{} of {}", format::count(part), format::count(whole))
        }
    };
    let tests = if findings.tests_run == 0 { "No test has run yet" } else { "at their latest run" };
    let sources =
        if findings.sources_with_limits == 0 { "No source has a limit" } else { "at their latest check" };
    view! {
        <Stat label="Tests passing" value=ratio(findings.tests_passed, findings.tests_run) detail=tests href="/runs" />
        <Stat label="Fresh sources" value=ratio(findings.sources_fresh, findings.sources_with_limits) detail=sources href="/freshness" />
    }
    .into_any()
}

fn attention(findings: Findings) -> AnyView {
    let group = |Attention { title, first, total }| {
        let more = format::more(total, first.len());
        view! {
            <h3 class="attention-title">{title}<span class="count">{format::count(total)}</span></h3>
            <ul class="list concerns">
                {first.into_iter().map(concern_row).collect_view()}
                {more.map(|more| view! { <li class="muted">{more}</li> })}
            </ul>
        }
    };
    if !findings.attention.is_empty() {
        view! { <Card title="Needs attention" flush=true>{findings.attention.into_iter().map(group).collect_view()}</Card> }
            .into_any()
    } else if findings.has_history {
        view! {
            <Notice tone=Tone::Good title="Nothing needs attention">
                "The latest runs and checks found no failure, stale source, drifted table or damaged snapshot."
            </Notice>
        }
        .into_any()
    } else {
        view! {
            <Card>
                <Empty
                    icon=Icon::Play
                    title="Nothing has run on this target yet"
                    detail="Failed runs and tests, stale sources and drifted tables will be listed here."
                    command="tidemark build"
                />
            </Card>
        }
        .into_any()
    }
}

fn coverage(folders: Vec<Coverage>) -> AnyView {
    let meter = |part: u64, whole: u64| {
        let width = format!("width:{}%", (part * 100).checked_div(whole).unwrap_or(0));
        view! {
            <td class="number" title=format!("{} of {}", format::count(part), format::count(whole))>
                {format::percent(part, whole)}
                <span class="coverage-meter"><span style=width></span></span>
            </td>
        }
    };
    let row = move |folder: Coverage| {
        view! {
            <tr>
                <td><a href=site().is_none().then(|| links::lineage(&format!("path:{}", folder.folder)))>{folder.folder.clone()}</a></td>
                <td class="number">{format::count(folder.nodes)}</td>
                {meter(folder.described, folder.nodes)}
                {meter(folder.described_columns, folder.columns)}
                {meter(folder.tested, folder.nodes)}
            </tr>
        }
    };
    let numbers = ["Nodes", "Described", "Columns", "Tested"].map(Heading::number);
    let headings = [Heading::from("Folder")].into_iter().chain(numbers).collect();
    view! {
        <Card title="Coverage by folder" subtitle="Models, sources, seeds and snapshots, and their declared columns" flush=true>
            <Table label="Coverage by folder" headings>{folders.into_iter().map(row).collect_view()}</Table>
        </Card>
    }
    .into_any()
}
