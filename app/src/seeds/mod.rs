//! Seeds and uploads.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Seeds: Send + Sync {}

#[component]
pub fn SeedsPage() -> impl IntoView {
    view! { <Page title="Seeds">{()}</Page> }
}

#[component]
pub fn SeedPage() -> impl IntoView {
    view! { <Page title="Seed">{()}</Page> }
}
