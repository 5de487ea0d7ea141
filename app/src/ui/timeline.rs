//! Time, drawn.

use chrono::{DateTime, Utc};
use leptos::prelude::*;

use super::{Tone, activity, format};

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub tone: Tone,
    /// Its share of the bar, in any unit that all segments share.
    pub weight: f64,
    /// Names the range and its state, on hover and for screen readers.
    pub label: String,
    pub href: Option<String>,
}

/// One slim bar of consecutive slices, oldest first.
#[component]
pub fn Timeline(
    #[prop(into)] label: String,
    segments: Vec<Segment>,
    /// Captions under the two ends.
    #[prop(optional)]
    ends: Option<(String, String)>,
) -> impl IntoView {
    let total = segments.iter().map(|segment| segment.weight).sum::<f64>().max(f64::MIN_POSITIVE);
    let slices = segments.into_iter().map(|Segment { tone, weight, label, href }| {
        let style = format!("flex-grow:{:.3}", weight / total * 1000.0);
        match href {
            Some(href) => {
                view! { <a class=tone.class() style=style href=href aria-label=label.clone() title=label></a> }.into_any()
            }
            None => view! { <span class=tone.class() style=style role="img" aria-label=label.clone() title=label></span> }
                .into_any(),
        }
    });
    view! {
        <div class="timeline" role="group" aria-label=label>
            <div class="timeline-bar">{slices.collect_view()}</div>
            {ends.map(|(start, end)| view! { <div class="timeline-ends"><span>{start}</span><span>{end}</span></div> })}
        </div>
    }
}

/// "5 min ago", kept current, with the exact time on hover.
#[component]
pub fn Ago(at: DateTime<Utc>) -> impl IntoView {
    let activity = activity();
    view! { <time datetime=at.to_rfc3339() title=format::time(at)>{move || format::ago(at, activity.now())}</time> }
}
