//! Accounts and tokens.

use leptos::prelude::*;

use crate::ui::Page;

/// What these pages ask of the server.
pub trait Accounts: Send + Sync {}

#[component]
pub fn AccountPage() -> impl IntoView {
    view! { <Page title="Settings">{()}</Page> }
}
