//! Source freshness.

mod charts;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use tidemark_diagnostic::Diagnostic;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::freshness::{Check, SourceFreshness, Standing};

use crate::runs::RunButton;
use crate::seeds::dependent_links;
use crate::ui::{Ago, Badge, Card, Empty, Icon, Page, Pager, Query, Stat, Tone, format, load, query};
use crate::{Problem, links};

const PAGE_SIZE: usize = 50;

/// What these pages ask of the server.
pub trait Freshness: Send + Sync {
    /// Worst first.
    fn sources(&self) -> Result<Vec<SourceFreshness>, Diagnostic>;
}

#[server(input = Json)]
async fn list_sources() -> Result<Vec<SourceFreshness>, Problem> {
    let mut sources = crate::call(Role::Viewer, |backend| backend.freshness().sources()).await?;
    if !crate::caller()?.may(Role::Analyst) {
        // The database's errors can quote rows.
        sources.iter_mut().flat_map(|source| &mut source.history).for_each(|check| check.error = None);
    }
    Ok(sources)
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
    let (sources, page) = (load(|| (), |()| list_sources()), query("page"));
    view! {
        <Page title="Freshness" subtitle="How old each source's newest data was at its last check, against its limits.">
            <RunButton command="source freshness" label="Check now" primary=true />
            {sources.view(move |sources| overview(&sources, page))}
        </Page>
    }
}

fn overview(sources: &[SourceFreshness], page: Query) -> AnyView {
    if sources.is_empty() {
        let detail =
            "Declare tables under sources: in a properties file, with loaded_at_field and freshness.";
        return view! { <Card><Empty title="The project has no sources" detail icon=Icon::Clock /></Card> }
            .into_any();
    }
    let stat = |label: &str, wanted: Tone| match sources
        .iter()
        .filter(|source| tone(source.standing) == wanted)
        .count()
    {
        0 => view! { <Stat label value="0" /> }.into_any(),
        count => view! { <Stat label value=format::count(count) tone=wanted /> }.into_any(),
    };
    let skipped = usize::try_from(page.number()).unwrap_or(usize::MAX).saturating_mul(PAGE_SIZE);
    let (rows, total) =
        (sources.iter().skip(skipped).take(PAGE_SIZE).map(source_row).collect_view(), sources.len() as u64);
    view! {
        <div class="stats">
            {stat("Stale or unreadable", Tone::Bad)}
            {stat("Late", Tone::Warn)}
            {stat("Fresh", Tone::Good)}
            {stat("Not known", Tone::Unknown)}
        </div>
        <Card flush=true>
            <ul class="sources">{rows}</ul>
            <Pager query=page total page_size=PAGE_SIZE as u64 />
        </Card>
    }
    .into_any()
}

fn source_row(source: &SourceFreshness) -> AnyView {
    let latest = source.history.last();
    let at_risk = (!source.at_risk.is_empty()).then(|| {
        let links = dependent_links(&source.at_risk, &format!("source:{}+", source.name));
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
