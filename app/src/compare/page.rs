//! One model's comparisons, from its totals down to its rows.

use leptos::prelude::*;
use tidemark_report::compare::{ModelComparisons, VerdictSummary};

use super::breakdown::{by_column, by_day};
use super::list::verdict_cells;
use super::mend::Mend;
use super::rows::Rows;
use super::totals::totals;
use super::{badge, look_of, read_comparisons, verdict_look};
use crate::links;
use crate::runs::{RunButton, command_line};
use crate::ui::{
    Card, Empty, Field, Heading, Icon, Loaded, Page, Pager, Table, TextInput, format, load, param, query,
};

const VERDICTS_PER_PAGE: usize = 10;

/// The keys of the address that belong to one comparison, all cleared.
pub(super) const NO_FILTERS: [(&str, &str); 5] =
    [("class", ""), ("state", ""), ("column", ""), ("day", ""), ("page", "")];

#[component]
pub fn ComparePage() -> impl IntoView {
    let (name, shown_id) = (param("name"), query("verdict"));
    let page =
        load(move || (name.get(), shown_id.get().parse().ok()), |(name, id)| read_comparisons(name, id));
    let verdict = move || page.map(|page| badge(verdict_look(page.model.latest.as_ref())));
    let subtitle = Signal::derive(move || page.map(subtitle).unwrap_or_default());
    view! {
        <Page
            title=name
            subtitle
            parent=("Compare", "/compare")
            badges=move || verdict
            actions=move || view! { <CompareNow page /> }
        >
            {page.view(|page| match &page.shown {
                Some((summary, comparison)) => totals(&page, summary, comparison),
                None => never_compared(&page),
            })}
            <Mend page />
            {move || page.get().map(|page| details(&page))}
        </Page>
    }
}

fn subtitle(page: &ModelComparisons) -> String {
    let model = &page.model;
    let key =
        if model.key.is_empty() { "no key".to_owned() } else { format!("key {}", model.key.join(", ")) };
    format!("{} · {} · {key}", model.relation, model.strategy)
}

fn never_compared(page: &ModelComparisons) -> AnyView {
    let command = format!("tidemark {}", command_line(["compare", "--select", &page.model.name]));
    let detail = "A comparison reads the table and the model's full-refresh SQL, and changes nothing.";
    view! { <Card><Empty title="Not compared yet" detail icon=Icon::Compare command /></Card> }.into_any()
}

#[component]
fn CompareNow(page: Loaded<ModelComparisons>) -> impl IntoView {
    let (since, until, shown_id) =
        (RwSignal::new(String::new()), RwSignal::new(String::new()), query("verdict"));
    let command = Signal::derive(move || {
        let selector = page.map(|page| page.model.selector.clone()).unwrap_or_default();
        let window = [("--since", since.get()), ("--until", until.get())];
        let window =
            window.iter().filter(|(_, day)| !day.is_empty()).flat_map(|(flag, day)| [*flag, day.as_str()]);
        command_line(["compare", "--select", &selector].into_iter().chain(window))
    });
    let is_absent = Signal::derive(move || page.map(|_| ()).is_none());
    let show_newest = Callback::new(move |_| shown_id.set_with("", &NO_FILTERS));
    view! {
        <div class="compare-now">
            <Field label="From"><TextInput value=since kind="date" /></Field>
            <Field label="Before"><TextInput value=until kind="date" /></Field>
            <RunButton command label="Compare now" icon=Icon::Compare primary=true disabled=is_absent on_done=show_newest />
        </div>
    }
}

fn details(page: &ModelComparisons) -> AnyView {
    let Some((summary, comparison)) = page.shown.clone() else { return ().into_any() };
    let differs = comparison.drift.total() + comparison.pending.total() > 0;
    view! {
        {by_day(&comparison)}
        {differs.then(|| by_column(&comparison))}
        {differs.then(|| view! { <Rows name=page.model.name.clone() id=summary.id comparison=comparison.clone() /> })}
        {history(page, summary.id)}
    }
    .into_any()
}

fn history(page: &ModelComparisons, shown: i64) -> AnyView {
    let (verdicts, address, earlier) =
        (page.history.clone(), links::compare(&page.model.name), query("earlier"));
    let total = verdicts.len() as u64;
    let row = move |summary: &VerdictSummary| {
        let link = (summary.id != shown).then(|| view! { <a href=format!("{address}?verdict={}", summary.id)>{format::time(summary.compared_at)}</a> });
        let plain = link.is_none().then(|| format!("{} (shown)", format::time(summary.compared_at)));
        view! { <tr><td>{link}{plain}</td><td>{badge(look_of(summary.verdict))}</td>{verdict_cells(summary)}</tr> }
    };
    let rows = move || {
        verdicts
            .chunks(VERDICTS_PER_PAGE)
            .nth(earlier.index())
            .map(|page| page.iter().map(&row).collect_view())
    };
    let mut headings = vec!["Time".into(), "Verdict".into()];
    headings.extend(["Drift", "Pending", "Equal"].map(Heading::number));
    headings.push("Compared".into());
    view! {
        <Card title="Verdicts" flush=true>
            <Table label="Verdicts" headings>{rows}</Table>
            <Pager query=earlier total page_size=VERDICTS_PER_PAGE as u64 />
        </Card>
    }
    .into_any()
}
