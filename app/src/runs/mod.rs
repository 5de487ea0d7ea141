//! Runs and their history.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Runs: Send + Sync {}

#[component]
pub fn RunsPage() -> impl IntoView {
    view! { <Page title="Runs">{()}</Page> }
}

#[component]
pub fn RunPage() -> impl IntoView {
    view! { <Page title="Run">{()}</Page> }
}
