//! Snapshots and their history.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Snapshots: Send + Sync {}

#[component]
pub fn SnapshotsPage() -> impl IntoView {
    view! { <Page title="Snapshots">{()}</Page> }
}

#[component]
pub fn SnapshotPage() -> impl IntoView {
    view! { <Page title="Snapshot">{()}</Page> }
}
