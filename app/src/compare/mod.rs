//! Incremental tables against their full-refresh SQL.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Compare: Send + Sync {}

#[component]
pub fn ComparisonsPage() -> impl IntoView {
    view! { <Page title="Compare">{()}</Page> }
}

#[component]
pub fn ComparePage() -> impl IntoView {
    view! { <Page title="Compare">{()}</Page> }
}
