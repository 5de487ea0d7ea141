//! The server's side of the demo pages.

use tidemark_app::demo::Demo;

use super::State;

impl Demo for State {}
