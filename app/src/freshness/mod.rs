//! Source freshness.

mod charts;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::Caller;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::freshness::{Check, SourceFreshness, Standing};
use tidemark_report::seed::Dependent;

use crate::dependents::dependent_links;
use crate::runs::RunButton;
use crate::ui::{Ago, Badge, Card, Empty, Icon, Page, Pager, Query, Tone, count_stat, format, load, query};
use crate::{Problem, links};

/// What these pages ask of the server.
pub trait Freshness: Send + Sync {
    fn page(&self, caller: &Caller, number: usize) -> Result<SourcePage, Diagnostic>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourcePage {
    /// How many of all the project's sources have each standing.
    pub standings: Vec<(Standing, usize)>,
    /// Worst first.
    pub sources: Vec<SourceRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceRow {
    pub source: SourceFreshness,
    /// How many nodes its trouble reaches.
    pub at_risk: usize,
    pub first_at_risk: Vec<Dependent>,
}

impl SourcePage {
    pub const SIZE: usize = 50;

    fn count(&self, wanted: impl Fn(Standing) -> bool) -> u64 {
        self.standings.iter().filter(|(standing, _)| wanted(*standing)).map(|(_, count)| *count as u64).sum()
    }
}

#[server(input = Json)]
async fn list_sources(page: usize) -> Result<SourcePage, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| backend.freshness().page(&caller, page)).await
}

pub fn tone(standing: Standing) -> Tone {
    match standing {
        Standing::Broken | Standing::Stale => Tone::Bad,
        Standing::Late => Tone::Warn,
        Standing::Fresh => Tone::Good,
        Standing::CheckOutdated | Standing::NeverChecked | Standing::NoLimit => Tone::Unknown,
    }
}

#[component]
pub fn FreshnessPage() -> impl IntoView {
    let page = query("page");
    let sources = load(move || page.index(), list_sources);
    let actions = || view! { <RunButton command="source freshness" label="Check now" primary=true /> };
    view! {
        <Page title="Freshness" subtitle="How old each source's newest data was at its last check, against its limits." actions>
            {sources.view(move |sources| overview(&sources, page))}
        </Page>
    }
}

fn overview(found: &SourcePage, page: Query) -> AnyView {
    let total = found.count(|_| true);
    if total == 0 {
        let detail =
            "Declare tables under sources: in a properties file, with loaded_at_field and freshness.";
        return view! { <Card><Empty title="The project has no sources" detail icon=Icon::Clock /></Card> }
            .into_any();
    }
    let stat = |label, wanted| count_stat(label, found.count(|standing| tone(standing) == wanted), wanted);
    let rows = found.sources.iter().map(source_row).collect_view();
    view! {
        <div class="stats">
            {stat("Stale or unreadable", Tone::Bad)}
            {stat("Late", Tone::Warn)}
            {stat("Fresh", Tone::Good)}
            {stat("Not known", Tone::Unknown)}
        </div>
        <Card flush=true>
            <ul class="sources">{rows}</ul>
            <Pager query=page total page_size=SourcePage::SIZE as u64 />
        </Card>
    }
    .into_any()
}

fn source_row(SourceRow { source, at_risk, first_at_risk }: &SourceRow) -> AnyView {
    let latest = source.history.last();
    let at_risk = (*at_risk > 0).then(|| {
        let links = dependent_links(first_at_risk, *at_risk, &format!("source:{}+", source.name));
        view! { <div class="source-note at-risk"><span class="muted">"At risk"</span>{links}</div> }
    });
    let notes =
        notes(source.standing, latest).map(|note| view! { <p class="source-note">{note}</p> }).collect_view();
    view! {
        <li class="source">
            <div class="stack tight">
                <div class="row">
                    <a class="source-name" href=links::node(&source.unique_id)>{source.name.clone()}</a>
                    <Badge tone=tone(source.standing) label=source.standing.label() />
                </div>
                {latest.map(times)}
            </div>
            {source.limits.is_set().then(|| charts::age_bar(source.limits, latest, tone(source.standing)))}
            {latest.is_some().then(|| charts::history(source))}
            {notes}
            {at_risk}
        </li>
    }
    .into_any()
}

fn times(check: &Check) -> AnyView {
    let newest = check.loaded_at.map(|at| format!("Newest load {}, checked ", format::time(at)));
    view! { <p class="muted small">{newest.unwrap_or_else(|| "Checked ".to_owned())}<Ago at=check.checked_at /></p> }.into_any()
}

fn notes(standing: Standing, latest: Option<&Check>) -> impl Iterator<Item = String> {
    let advice = match standing {
        Standing::NoLimit => Some("Give it freshness limits and a loaded_at_field to have it checked."),
        Standing::CheckOutdated => Some("It was fresh then, but that data is now past a limit. Check again."),
        _ => None,
    };
    let ahead = latest.and_then(|check| check.disbelieved.as_ref());
    let ahead =
        ahead.map(|time| format!("The load time {time} is more than a day ahead, and is not believed."));
    [latest.and_then(|check| check.error.clone()), ahead, advice.map(str::to_owned)].into_iter().flatten()
}
