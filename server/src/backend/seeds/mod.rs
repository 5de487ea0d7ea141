//! The server's side of the seeds pages.

use tidemark_app::seeds::Seeds;

use super::State;
use super::access::Routes;

impl Seeds for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Routes {
    Routes::new()
}
