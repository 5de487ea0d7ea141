//! Small views that several docs pages share.

use leptos::prelude::*;
use tidemark_report::run::Status;
use tidemark_report::runs::NodeOutcome;

use crate::catalog::Concern;
use crate::runs::status_tone;
use crate::ui::{Ago, Badge, StatusMark, Tone, format};

pub fn health_label(health: Tone) -> &'static str {
    match health {
        Tone::Good => "Healthy",
        Tone::Warn => "Caution",
        Tone::Bad => "Degraded",
        Tone::Info | Tone::Unknown => "Not checked",
    }
}

/// Nothing for a node that has never been checked.
pub fn health_mark(health: Tone) -> Option<AnyView> {
    (health != Tone::Unknown)
        .then(|| view! { <StatusMark tone=health label=health_label(health) /> }.into_any())
}

/// `Passed`, or `Failed: 3 rows`.
pub fn outcome_text(outcome: &NodeOutcome) -> String {
    let label = match outcome.status {
        Status::Success => "Built",
        Status::Pass => "Passed",
        Status::Warn => "Warned",
        Status::Fail => "Failed",
        Status::Error | Status::RuntimeError => "Error",
        Status::PartialSuccess => "Partly built",
        Status::Skipped => "Skipped",
        Status::NoOp => "Nothing to do",
    };
    match outcome.failures.filter(|failures| *failures != 0) {
        Some(failures) => format!("{label}: {}", format::plural(failures, "row")),
        None => label.to_owned(),
    }
}

pub fn outcome_badge(outcome: Option<&NodeOutcome>) -> AnyView {
    let (tone, label) = outcome.map_or((Tone::Unknown, "Never run".to_owned()), |last| {
        (status_tone(last.status), outcome_text(last))
    });
    view! { <Badge tone label /> }.into_any()
}

pub fn concern_row(concern: Concern) -> AnyView {
    view! {
        <li>
            <StatusMark tone=concern.tone label=health_label(concern.tone) />
            <span class="concern-text"><a href=concern.href>{concern.subject}</a>" "{concern.text}</span>
            {concern.at.map(|at| view! { <span class="muted small"><Ago at /></span> })}
        </li>
    }
    .into_any()
}

/// Markdown that the server has rendered and sanitised.
pub fn prose(html: String) -> AnyView {
    view! { <div class="prose" inner_html=html></div> }.into_any()
}
