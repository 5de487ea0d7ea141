//! What a panel shows when it has no content: an error, a notice, nothing yet, or nothing at all.

use leptos::prelude::*;
use tidemark_diagnostic::{Diagnostic, Place};

use super::{CodeBlock, Icon, Tone, icon};

/// An error with its place, cause and fix. Children are the actions offered.
#[component]
pub fn ErrorView(diagnostic: Diagnostic, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <div class="notice error tone-bad" role="alert">
            {icon(Icon::Alert)}
            <div class="notice-body">
                <strong>{with_code(&diagnostic.message)}</strong>
                {diagnostic.place.as_deref().map(place_view)}
                {diagnostic.notes.iter().map(|note| view! { <p class="error-note">{with_code(note)}</p> }).collect_view()}
                {diagnostic.hint.as_ref().map(|hint| view! { <p class="error-hint">{with_code(hint)}</p> })}
                {children.map(|actions| view! { <div class="row">{actions()}</div> })}
            </div>
        </div>
    }
}

/// Messages are written for the terminal too, and quote names in backticks.
pub fn with_code(text: &str) -> AnyView {
    if !text.matches('`').count().is_multiple_of(2) {
        return text.to_owned().into_any();
    }
    let part = |(position, part): (usize, &str)| {
        let part = part.to_owned();
        if position.is_multiple_of(2) { part.into_any() } else { view! { <code>{part}</code> }.into_any() }
    };
    text.split('`').enumerate().filter(|(_, part)| !part.is_empty()).map(part).collect_view().into_any()
}

fn place_view(place: &Place) -> AnyView {
    let excerpt = place.split_excerpt().map(|(before, word, after)| {
        let word = (!word.is_empty()).then(|| view! { <mark>{word}</mark> });
        view! { <pre tabindex="0">{before}{word}{after}</pre> }
    });
    view! {
        <div class="error-place">
            <code>{place.to_string()}</code>
            {excerpt}
        </div>
    }
    .into_any()
}

#[component]
pub fn Notice(
    tone: Tone,
    #[prop(into)] title: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let symbol = match tone {
        Tone::Unknown => Icon::Info,
        Tone::Bad => Icon::Alert,
        other => other.icon(),
    };
    view! {
        <div class=format!("notice {}", tone.class()) role="status">
            {icon(symbol)}
            <div class="notice-body">
                <strong>{title}</strong>
                {children.map(|children| view! { <div>{children()}</div> })}
            </div>
        </div>
    }
}

/// Says what is missing and how to get it. Children are the actions offered.
#[component]
pub fn Empty(
    #[prop(into)] title: String,
    #[prop(optional, into)] detail: Option<String>,
    #[prop(default = Icon::Info)] icon: Icon,
    /// A command line that would fill the panel.
    #[prop(optional, into)]
    command: Option<String>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty">
            <span class="empty-icon">{super::icon(icon)}</span>
            <strong>{title}</strong>
            {detail.map(|detail| view! { <p class="muted">{detail}</p> })}
            {command.map(|code| view! { <CodeBlock code /> })}
            {children.map(|actions| view! { <div class="row">{actions()}</div> })}
        </div>
    }
}

#[component]
pub(super) fn Loading() -> impl IntoView {
    view! { <div class="loading" role="status"><span class="spinner"></span>"Loading…"</div> }
}
