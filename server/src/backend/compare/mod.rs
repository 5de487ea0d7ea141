//! The server's side of the compare pages.

use axum::Router;
use tidemark_app::compare::Compare;

use super::State;

impl Compare for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Router<State> {
    Router::new()
}
