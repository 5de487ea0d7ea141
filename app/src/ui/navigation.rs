//! Tabs and pages of rows. Both are links, and keep their state in the address.

use leptos::prelude::*;

use super::{Icon, Query, format, icon};

#[derive(Clone, Debug)]
pub struct Tab {
    key: String,
    label: String,
    count: Option<u64>,
}

impl Tab {
    /// The tab that shows by default has the empty key.
    pub fn new(key: impl Into<String>, label: impl Into<String>) -> Self {
        Self { key: key.into(), label: label.into(), count: None }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }
}

/// The row of tabs alone: draw the panel by matching on `query.get()`.
#[component]
pub fn Tabs(
    query: Query,
    tabs: Vec<Tab>,
    /// Names the row for screen readers.
    #[prop(default = "Sections")]
    label: &'static str,
    /// Keys that a change of tab removes, such as the page number.
    #[prop(default = &["page"])]
    resets: &'static [&'static str],
    /// A compact switch, for filters.
    #[prop(optional)]
    segmented: bool,
) -> impl IntoView {
    let links = tabs.into_iter().map(|Tab { key, label, count }| {
        let target = key.clone();
        let href = move || query.href_with(&target, &resets.iter().map(|key| (*key, "")).collect::<Vec<_>>());
        view! {
            <a href=href data-noscroll="" aria-current=move || (query.get() == key).then_some("true")>
                {label}
                {count.map(|count| view! { <span class="count">{format::count(count)}</span> })}
            </a>
        }
    });
    view! { <nav class=if segmented { "segmented" } else { "tabs" } aria-label=label>{links.collect_view()}</nav> }
}

/// Previous and next for a list whose zero-based page number is `query.number()`. Hidden if one page is all.
#[component]
pub fn Pager(query: Query, total: u64, page_size: u64) -> impl IntoView {
    let step = move |page: Option<u64>, label: &'static str, symbol| match page {
        Some(page) => {
            let href = query.href(&if page == 0 { String::new() } else { page.to_string() });
            view! { <a class="button square" href=href data-noscroll="" aria-label=label>{icon(symbol)}</a> }
                .into_any()
        }
        None => view! { <button class="button square" disabled aria-label=label>{icon(symbol)}</button> }
            .into_any(),
    };
    move || {
        let page = query.number();
        let first = page.saturating_mul(page_size).min(total);
        let last = first.saturating_add(page_size).min(total);
        let previous = page.checked_sub(1).map(|page| page.min(total.saturating_sub(1) / page_size.max(1)));
        (total > page_size || page > 0).then(|| {
            let range = format!(
                "{}–{} of {}",
                format::count((first + 1).min(last)),
                format::count(last),
                format::count(total)
            );
            view! {
                <div class="pager">
                    <span class="muted">{range}</span>
                    {step(previous, "Previous page", Icon::ChevronLeft)}
                    {step((last < total).then(|| page + 1), "Next page", Icon::ChevronRight)}
                </div>
            }
        })
    }
}
