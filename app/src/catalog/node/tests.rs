//! A node's tests, failures first. Each unfolds to its failing rows and the query that finds them.

use std::cmp::Reverse;

use leptos::prelude::*;

use super::code::CompiledCode;
use super::history::OutcomeStrip;
use super::parts::outcome_badge;
use super::rows::Sample;
use crate::catalog::{Kind, TestDetail, site};
use crate::links;
use crate::runs::status_tone;
use crate::ui::{Ago, Card, Empty, Icon, Pager, Tone, count_stat, icon, query};

const TESTS_PER_PAGE: usize = 25;

fn tone(test: &TestDetail) -> Tone {
    test.last.map_or(Tone::Unknown, |last| status_tone(last.status))
}

#[component]
pub fn Tests(mut tests: Vec<TestDetail>) -> impl IntoView {
    if tests.is_empty() {
        let detail = "List some under data_tests, on the node or on a column, in a properties file.";
        return view! { <Card><Empty icon=Icon::Test title="Nothing tests this node" detail /></Card> }
            .into_any();
    }
    tests.sort_by_key(|test| Reverse(tone(test)));
    let total = |(wanted, label): (Tone, &'static str)| {
        count_stat(label, tests.iter().filter(|test| tone(test) == wanted).count() as u64, wanted)
    };
    let totals =
        [(Tone::Bad, "Failed"), (Tone::Warn, "Warned"), (Tone::Good, "Passed"), (Tone::Unknown, "Not run")]
            .map(total);
    let (page, count) = (query("page"), tests.len() as u64);
    let rows = move || {
        let shown = tests.chunks(TESTS_PER_PAGE).nth(page.index())?;
        Some(shown.iter().cloned().map(test_row).collect_view())
    };
    view! {
        {site().is_none().then(|| view! { <div class="stats">{totals.collect_view()}</div> })}
        <Card flush=true>{rows}<Pager query=page total=count page_size={TESTS_PER_PAGE as u64} /></Card>
    }
    .into_any()
}

pub fn test_row(test: TestDetail) -> AnyView {
    let is_open = RwSignal::new(false);
    let has_failing_rows =
        test.last.as_ref().is_some_and(|last| last.failures.is_some_and(|failures| failures != 0));
    let TestDetail { id, kind, label, column, last } = test;
    let result = site().is_none().then(|| outcome_badge(last.as_ref()));
    let history = last.map(|last| view! { <OutcomeStrip id=id.clone() /><span class="muted small test-time"><Ago at=last.at /></span> });
    let details = move || {
        let id = id.clone();
        is_open.get().then(|| {
            view! {
                <div class="test-details stack">
                    {(has_failing_rows && kind == Kind::Test).then(|| view! { <Sample id=id.clone() of_test=true columns=Vec::new() /> })}
                    {(kind == Kind::Test).then(|| view! { <CompiledCode id=id.clone() /> })}
                    <a href=links::node(&id)>"Open this test's page"</a>
                </div>
            }
        })
    };
    view! {
        <div class="test">
            <div class="test-summary">
                <button type="button" aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|open| *open = !*open)>
                    {icon(Icon::ChevronRight)}
                    <strong>{label}</strong>
                    {column.map(|column| view! { <code class="muted">{column}</code> })}
                    {result}
                </button>
                {history}
            </div>
            {details}
        </div>
    }
    .into_any()
}
