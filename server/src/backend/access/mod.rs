//! The server's side of the access pages.

use axum::Router;
use tidemark_app::access::Accounts;

use super::State;

impl Accounts for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Router<State> {
    Router::new()
}
