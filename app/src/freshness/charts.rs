//! A source's age, drawn against its limits.

use leptos::prelude::*;
use tidemark_report::freshness::{Check, Limits, SourceFreshness, Standing, span};
use tidemark_report::run::Status;

use crate::ui::{Tone, format};

/// The longest limit stands at this share of a chart, and ages far past it are cut off.
const LAST_LIMIT_AT: f64 = 75.0;

fn percent(limits: Limits, seconds: f64) -> f64 {
    let longest = limits.warn_after.unwrap_or(0.0).max(limits.error_after.unwrap_or(0.0)).max(1.0);
    (seconds / longest * LAST_LIMIT_AT).clamp(0.0, 100.0)
}

/// A check without an age is past every limit.
fn extent(limits: Limits, check: &Check) -> f64 {
    check.age().map_or(100.0, |age| percent(limits, age))
}

fn limit_marks(limits: Limits, side: &str) -> AnyView {
    let mark = |(limit, tone): (Option<f64>, Tone)| {
        let style = format!("{side}:{:.1}%", percent(limits, limit?));
        Some(view! { <span class=format!("limit {}", tone.class()) style=style></span> })
    };
    [(limits.warn_after, Tone::Warn), (limits.error_after, Tone::Bad)]
        .into_iter()
        .filter_map(mark)
        .collect_view()
        .into_any()
}

fn age_of(check: &Check) -> String {
    match check.age() {
        Some(age) => format!("{} old", span(age)),
        None if check.status == Status::RuntimeError => "Age unknown".to_owned(),
        None => "No load time".to_owned(),
    }
}

pub fn age_bar(limits: Limits, latest: Option<&Check>, tone: Tone) -> AnyView {
    let named = [("warn", limits.warn_after), ("error", limits.error_after)];
    let named = named.into_iter().filter_map(|(name, limit)| Some(format!("{name} after {}", span(limit?))));
    let width = latest
        .filter(|check| check.status != Status::RuntimeError)
        .map_or(0.0, |check| extent(limits, check));
    view! {
        <div class="age">
            <div class="row spread small">
                <strong>{latest.map_or_else(|| "Age unknown".to_owned(), age_of)}</strong>
                <span class="muted">{named.collect::<Vec<_>>().join(", ")}</span>
            </div>
            <div class="age-track" aria-hidden="true">
                <span class=format!("age-fill {}", tone.class()) style=format!("width:{width:.1}%")></span>
                {limit_marks(limits, "left")}
            </div>
        </div>
    }
    .into_any()
}

/// One bar for each check, as tall as the age that it found.
pub fn history(source: &SourceFreshness) -> AnyView {
    let limits = source.limits;
    let standing = |check: &Check| Standing::of(limits, Some(check), check.checked_at);
    let bar = |check: &Check| {
        let title =
            format!("{}: {}, {}", format::time(check.checked_at), standing(check).label(), age_of(check));
        let (class, style) =
            (super::tone(standing(check)).class(), format!("height:{:.1}%", extent(limits, check)));
        view! { <span class=format!("check {class}") style=style title=title></span> }
    };
    let fresh = source.history.iter().filter(|check| standing(check) == Standing::Fresh).count();
    let summary = format!("Fresh in {fresh} of {}", format::plural(source.history.len(), "check"));
    view! {
        <div class="checks">
            <div class="checks-chart" aria-hidden="true">
                {source.history.iter().map(bar).collect_view()}
                {limit_marks(limits, "bottom")}
            </div>
            <span class="muted small">{summary}</span>
        </div>
    }
    .into_any()
}
