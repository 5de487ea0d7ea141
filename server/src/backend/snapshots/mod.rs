//! The server's side of the snapshots pages.

use axum::Router;
use tidemark_app::snapshots::Snapshots;

use super::State;

impl Snapshots for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Router<State> {
    Router::new()
}
