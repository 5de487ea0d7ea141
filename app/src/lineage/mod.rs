//! The lineage graph.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Lineage: Send + Sync {}

#[component]
pub fn LineagePage() -> impl IntoView {
    view! { <Page title="Lineage">{()}</Page> }
}
