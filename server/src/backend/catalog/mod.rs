//! The server's side of the catalog pages.

use tidemark_app::catalog::Catalog;

use super::State;
use super::access::Routes;

impl Catalog for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Routes {
    Routes::new()
}
