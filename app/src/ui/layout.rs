//! The frames that content sits in.

use leptos::prelude::*;
use leptos_meta::Title;

use super::{Icon, Tone, format, icon};

/// A page: its title in the tab and as the heading, then its children in one evenly spaced column.
#[component]
pub fn Page(
    #[prop(into)] title: Signal<String>,
    /// One sentence on what the page is for.
    #[prop(optional, into)]
    subtitle: Option<Signal<String>>,
    /// The label and address of the list that this page belongs to.
    #[prop(optional)]
    parent: Option<(&'static str, &'static str)>,
    /// Shown beside the title.
    #[prop(optional, into)]
    badges: Option<ViewFnOnce>,
    #[prop(optional, into)] actions: Option<ViewFnOnce>,
    /// Uses the window's whole width and height, as a canvas does.
    #[prop(optional)]
    wide: bool,
    children: Children,
) -> impl IntoView {
    let text = move || format!("{} · Tidemark", title.try_get().unwrap_or_default());
    // The server reads a title after rendering, outside this request's signals, so it gets plain text.
    #[cfg(feature = "ssr")]
    let text = text();
    view! {
        <Title text />
        <div class="page" class:wide=wide>
            <div class="page-header">
                <div class="page-heading">
                    {parent.map(|(label, href)| view! { <a class="crumb" href=href>{icon(Icon::ChevronLeft)}{label}</a> })}
                    <div class="row">
                        <h1>{title}</h1>
                        {badges.map(ViewFnOnce::run)}
                    </div>
                    {subtitle.map(|text| view! { <p class="muted">{text}</p> })}
                </div>
                {actions.map(|actions| view! { <div class="row">{actions.run()}</div> })}
            </div>
            {children()}
        </div>
    }
}

#[component]
pub fn Card(
    #[prop(optional, into)] title: Option<String>,
    #[prop(optional, into)] subtitle: Option<String>,
    #[prop(optional, into)] actions: Option<ViewFnOnce>,
    /// No padding, for a table or list that runs to the edges.
    #[prop(optional)]
    flush: bool,
    children: Children,
) -> impl IntoView {
    let header = title.map(|title| {
        view! {
            <div class="card-header">
                <div>
                    <h2>{title}</h2>
                    {subtitle.map(|text| view! { <p class="muted">{text}</p> })}
                </div>
                {actions.map(|actions| view! { <div class="row">{actions.run()}</div> })}
            </div>
        }
    });
    view! {
        <section class="card">
            {header}
            <div class="card-body" class:flush=flush>{children()}</div>
        </section>
    }
}

/// One headline number. Put several in a `<div class="stats">`.
#[component]
pub fn Stat(
    #[prop(into)] label: String,
    #[prop(into)] value: String,
    #[prop(optional, into)] detail: Option<String>,
    #[prop(optional)] tone: Option<Tone>,
    #[prop(optional, into)] href: Option<String>,
) -> impl IntoView {
    let class = format!("stat {}", tone.map_or("", Tone::class));
    let content = view! {
        <span class="stat-label">{label}</span>
        <span class="stat-value">{value}</span>
        {detail.map(|detail| view! { <span class="stat-detail">{detail}</span> })}
    };
    match href {
        Some(href) => view! { <a class=class href=href>{content}</a> }.into_any(),
        None => view! { <div class=class>{content}</div> }.into_any(),
    }
}

/// A count that takes its tone only when there is something to count.
pub fn count_stat(label: &'static str, count: u64, tone: Tone) -> AnyView {
    let tone = if count == 0 { Tone::Unknown } else { tone };
    view! { <Stat label value=format::count(count) tone /> }.into_any()
}

/// A labelled value. Put several in a `<dl class="facts">`, or `"facts inline"` to run across.
#[component]
pub fn Fact(#[prop(into)] label: String, children: Children) -> impl IntoView {
    view! {
        <div>
            <dt>{label}</dt>
            <dd>{children()}</dd>
        </div>
    }
}
