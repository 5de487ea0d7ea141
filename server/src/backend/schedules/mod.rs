//! The server's side of the schedules pages.

use tidemark_app::schedules::Schedules;

use super::State;

impl Schedules for State {}
