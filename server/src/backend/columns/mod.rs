//! The server's side of the columns pages.

use tidemark_app::columns::Columns;

use super::State;

impl Columns for State {}
