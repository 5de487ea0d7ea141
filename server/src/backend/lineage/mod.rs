//! The server's side of the lineage pages.

use tidemark_app::lineage::Lineage;

use super::State;

impl Lineage for State {}
