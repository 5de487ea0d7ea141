//! The HTTP routes.

pub mod assets;
mod events;
mod listen;
mod pages;

use axum::Router;
use axum::routing::get;
pub use listen::serve;
use tower_http::compression::{CompressionLayer, CompressionLevel};

use crate::backend::{self, State};

/// The address of the stylesheet, for a page that is not part of the app.
pub fn stylesheet() -> String {
    format!("{}/tidemark.css", assets::FOLDER)
}

pub fn router(state: &State) -> Router {
    let answers = Router::new()
        .route("/events", get(events::changes))
        .merge(backend::routes())
        .merge(pages::routes())
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest));
    answers.route("/assets/{version}/{*name}", get(assets::serve)).with_state(state.clone())
}
