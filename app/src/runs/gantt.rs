//! When each node ran, one lane for each thread.

use leptos::prelude::*;
use tidemark_report::runs::{Bar, Timeline};

use super::status_tone;
use crate::ui::{Card, Query, Tone, format};

/// A bar narrower than this share of the chart has no room for its name.
const NAMED_FROM_PERCENT: f64 = 4.0;
const NAMES_ON_PATH: usize = 12;

pub(super) fn gantt(timeline: Timeline, node: Query) -> Option<AnyView> {
    let Timeline { seconds, lanes, bars, omitted } = timeline;
    if bars.is_empty() {
        return None;
    }
    let ticks =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| view! { <span>{format::duration(seconds * share)}</span> });
    let path = critical_path(&bars, node);
    let bars = bars.into_iter().map(|bar| bar_view(bar, seconds, node)).collect_view();
    let omission = (omitted > 0).then(|| {
        view! { <p class="muted small">{format!("The {} shortest nodes are not drawn.", format::count(omitted))}</p> }
    });
    let chart = view! {
        <Card title="Timeline">
            // The table below offers the same to a keyboard and a screen reader.
            <div class="gantt" aria-hidden="true">
                <div class="gantt-lanes" style=format!("--lanes:{lanes}")>{bars}</div>
                <div class="gantt-axis">{ticks}</div>
            </div>
            {path}
            {omission}
        </Card>
    };
    Some(chart.into_any())
}

fn bar_view(bar: Bar, seconds: f64, node: Query) -> AnyView {
    let percent = |span: f64| span / seconds.max(f64::EPSILON) * 100.0;
    let (left, width) = (percent(bar.start), percent(bar.end - bar.start));
    let (tone, status) =
        bar.status.map_or((Tone::Info, "unfinished"), |status| (status_tone(status), status.as_str()));
    view! {
        <a
            class=format!("gantt-bar {}{}", tone.class(), if bar.critical { " critical" } else { "" })
            style=format!("--lane:{};left:{left:.3}%;width:{width:.3}%", bar.lane)
            title=format!("{}: {status}, {}", bar.name, format::duration(bar.end - bar.start))
            href=node.href(&bar.unique_id)
            tabindex="-1"
            data-noscroll=""
        >
            {(width >= NAMED_FROM_PERCENT).then_some(bar.name.clone())}
        </a>
    }
    .into_any()
}

fn critical_path(bars: &[Bar], node: Query) -> Option<AnyView> {
    let path: Vec<&Bar> = bars.iter().filter(|bar| bar.critical).collect();
    let seconds: f64 = path.iter().map(|bar| bar.end - bar.start).sum();
    let more = format::more(path.len(), NAMES_ON_PATH);
    let names = path.iter().take(NAMES_ON_PATH).map(|bar| {
        view! { <li><a href=node.href(&bar.unique_id) data-noscroll="">{bar.name.clone()}</a></li> }
    });
    (!path.is_empty()).then(|| {
        view! {
            <div class="critical-path">
                <strong title="The chain of dependent nodes that took longest. More threads cannot shorten it.">
                    {format!("Critical path, {}", format::duration(seconds))}
                </strong>
                <ol>{names.collect_view()}{more.map(|more| view! { <li>{more}</li> })}</ol>
            </div>
        }
        .into_any()
    })
}
