//! The server's side of the compare pages.

use tidemark_app::compare::Compare;

use super::State;
use super::access::Routes;

impl Compare for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Routes {
    Routes::new()
}
