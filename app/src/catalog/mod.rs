//! The overview, node pages, tree and search.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Catalog: Send + Sync {}

#[component]
pub fn OverviewPage() -> impl IntoView {
    view! { <Page title="Overview">{()}</Page> }
}

#[component]
pub fn NodePage() -> impl IntoView {
    view! { <Page title="Node">{()}</Page> }
}

/// The exported project, in the static site only.
pub fn site() -> Option<&'static ()> {
    None
}
