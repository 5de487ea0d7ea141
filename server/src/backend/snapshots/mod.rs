//! The server's side of the snapshots pages.

use tidemark_app::snapshots::Snapshots;

use super::State;
use super::access::Routes;

impl Snapshots for State {}

/// Uploads, downloads and whatever else is not a server function.
pub fn routes() -> Routes {
    Routes::new()
}
