//! The server's side of the catalog pages.

use axum::Router;
use tidemark_app::catalog::Catalog;

use super::State;

impl Catalog for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Router<State> {
    Router::new()
}
