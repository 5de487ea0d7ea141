//! The server's side of the freshness pages.

use tidemark_app::freshness::Freshness;

use super::State;

impl Freshness for State {}
