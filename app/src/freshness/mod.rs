//! Source freshness.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Freshness: Send + Sync {}

#[component]
pub fn FreshnessPage() -> impl IntoView {
    view! { <Page title="Freshness">{()}</Page> }
}
