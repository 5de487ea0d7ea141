//! The server's side of the runs pages.

use axum::Router;
use tidemark_app::runs::Runs;

use super::State;

impl Runs for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Router<State> {
    Router::new()
}
