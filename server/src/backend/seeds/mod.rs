//! The server's side of the seeds pages.

use axum::Router;
use tidemark_app::seeds::Seeds;

use super::State;

impl Seeds for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Router<State> {
    Router::new()
}
