//! The HTTP routes.

pub mod assets;
mod events;
mod listen;
mod pages;

use axum::Router;
use axum::routing::get;
pub use listen::{serve, serve_site};
use tidemark_report::access::Role;
use tower_http::compression::{CompressionLayer, CompressionLevel};

use crate::backend::access::Routes;
use crate::backend::{self, State};

/// Every route but the pages, their server functions and the assets.
pub fn routes() -> Routes {
    backend::routes().get("/events", Role::Viewer, events::changes)
}

fn router() -> Router<State> {
    let compression = CompressionLayer::new().quality(CompressionLevel::Fastest);
    let answers = routes().router.merge(pages::routes()).layer(compression);
    answers.route("/assets/{version}/{*name}", get(assets::serve))
}
