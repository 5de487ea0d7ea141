//! Scheduled runs.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Schedules: Send + Sync {}

#[component]
pub fn SchedulesPage() -> impl IntoView {
    view! { <Page title="Schedules">{()}</Page> }
}
