//! The pages, rendered on the server and hydrated in the browser.
//!
//! Each area holds its pages, its server functions and one small trait that the server implements.
#![recursion_limit = "512"]
// A component receives its properties by value, whether or not it consumes them.
#![allow(clippy::needless_pass_by_value)]
#![cfg_attr(
    target_arch = "wasm32",
    expect(clippy::unused_async_trait_impl, reason = "`#[server]` writes such a function for the browser")
)]

pub mod access;
pub mod catalog;
pub mod columns;
pub mod compare;
pub mod demo;
pub mod dependents;
pub mod freshness;
pub mod lineage;
pub mod links;
pub mod runs;
pub mod schedules;
pub mod seeds;
pub mod shell;
pub mod snapshots;
pub mod ui;

#[cfg(feature = "ssr")]
mod backend;
mod problem;
mod routes;

#[cfg(feature = "ssr")]
pub use backend::{Backend, call, caller};
pub use problem::{Problem, ProblemKind};
pub use routes::{App, StaticApp};

/// Brings a page from the server to life or, in the static site, draws it from the exported files.
#[cfg(feature = "hydrate")]
pub fn start() {
    use leptos::prelude::*;

    if document().get_element_by_id(ui::PRELOADED_ID).is_some() {
        leptos::mount::hydrate_body(App);
        return;
    }
    // Mounting starts the executor, so the files are read from within the app.
    mount_to_body(|| {
        let site = ui::load_later(|| (), |()| async { Ok(catalog::Site::open().await?) });
        site.view(|()| view! { <StaticApp /> })
    });
}
