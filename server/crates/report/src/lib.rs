//! Plain values that the engine reports and that the terminal, the store and the pages render.

pub mod access;
pub mod columns;
pub mod compare;
pub mod freshness;
pub mod grid;
pub mod housekeeping;
pub mod run;
pub mod runs;
pub mod schedules;
pub mod seed;
pub mod snapshot;
