//! What only the demo shows.

use leptos::prelude::*;

/// What these pages ask of the server.
pub trait Demo: Send + Sync {}

/// Sits in the header when the server is the demo.
#[component]
pub fn DemoButton() -> impl IntoView {}
