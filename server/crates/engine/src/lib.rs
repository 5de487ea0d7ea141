//! Compiles and runs nodes.

pub mod catalog;
pub mod columns;
pub mod compare;
mod finishing;
pub mod freshness;
pub mod housekeeping;
pub mod model;
pub mod seed;
pub mod snapshot;
