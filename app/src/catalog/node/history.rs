//! A node's recent outcomes and run times.

use leptos::prelude::*;
use tidemark_report::runs::NodeOutcome;

use super::parts::{outcome_badge, outcome_text};
use crate::catalog::{HISTORY_LENGTH, NodeDetail, requests};
use crate::links;
use crate::runs::status_tone;
use crate::ui::{Ago, Card, Empty, Heading, Icon, Segment, Stat, Table, Timeline, Tone, format, load};

fn failed(outcomes: &[NodeOutcome]) -> u64 {
    outcomes.iter().filter(|outcome| outcome.status.is_failure()).count() as u64
}

fn describe(outcome: &NodeOutcome) -> String {
    format!(
        "{} in {}, {}",
        outcome_text(outcome),
        format::duration(outcome.seconds),
        format::time(outcome.at)
    )
}

/// One slice for each recent outcome, oldest first, and how many failed.
#[component]
pub fn OutcomeStrip(id: String) -> impl IntoView {
    let history = load(move || id.clone(), requests::catalog_history);
    move || {
        history.map(|outcomes| {
            let slice = |outcome: &NodeOutcome| Segment {
                tone: status_tone(outcome.status),
                weight: 1.0,
                label: describe(outcome),
                href: None,
            };
            let segments = outcomes.iter().rev().map(slice).collect();
            let rate = format!("{} of {} failed", failed(outcomes), outcomes.len());
            view! {
                <div class="outcome-strip" style=format!("--outcomes:{}", outcomes.len())>
                    <Timeline label="Recent outcomes" segments />
                    <span class="muted small">{rate}</span>
                </div>
            }
        })
    }
}

#[component]
pub fn Runs(node: NodeDetail) -> impl IntoView {
    let id = node.node.id;
    let command = format!("tidemark build --select {}", node.selector.unwrap_or_default());
    load(move || id.clone(), requests::catalog_history).view(move |outcomes| {
        if outcomes.is_empty() {
            let command = command.clone();
            return view! { <Card><Empty icon=Icon::Play title="It has not run on this target" command /></Card> }.into_any();
        }
        let mut times: Vec<f64> = outcomes.iter().filter(|run| status_tone(run.status) != Tone::Unknown).map(|run| run.seconds).collect();
        times.sort_by(f64::total_cmp);
        let (median, longest) = (times.get(times.len() / 2).copied().unwrap_or(0.0), times.last().copied().unwrap_or(0.0));
        let failure_rate = format::percent(failed(&outcomes), outcomes.len() as u64);
        let span = format!("of the last {}", format::plural(outcomes.len(), "run"));
        let bars = outcomes.iter().rev().map(|outcome| bar(outcome, longest)).collect_view();
        let headings = vec!["Run".into(), "Outcome".into(), "When".into(), Heading::number("Rows"), Heading::number("Took")];
        view! {
            <div class="stats">
                <Stat label="Median time" value=format::duration(median) />
                <Stat label="Longest" value=format::duration(longest) />
                <Stat label="Failure rate" value=failure_rate detail=span />
            </div>
            <Card title="Run times" subtitle="Oldest first">
                <div class="run-times" style=format!("--outcomes:{HISTORY_LENGTH}")>{bars}</div>
            </Card>
            <Card flush=true><Table label="Runs" headings>{outcomes.iter().map(row).collect_view()}</Table></Card>
        }
        .into_any()
    })
}

fn bar(outcome: &NodeOutcome, longest: f64) -> AnyView {
    let height = format!("height:{:.0}%", outcome.seconds / longest.max(f64::MIN_POSITIVE) * 100.0);
    let label = describe(outcome);
    view! { <span class=status_tone(outcome.status).class() style=height role="img" aria-label=label.clone() title=label></span> }.into_any()
}

fn row(outcome: &NodeOutcome) -> AnyView {
    view! {
        <tr>
            <td><a href=links::run(outcome.run_id)>{format!("#{}", outcome.run_id)}</a></td>
            <td>{outcome_badge(Some(outcome))}</td>
            <td><Ago at=outcome.at /></td>
            <td class="number">{outcome.rows.map(format::count)}</td>
            <td class="number">{format::duration(outcome.seconds)}</td>
        </tr>
    }
    .into_any()
}
