//! Leftover relations, and advice on how a node is stored.

mod orphans;
mod storage;

pub use orphans::{drop_orphans, orphans};
pub use storage::{plan, storage};
