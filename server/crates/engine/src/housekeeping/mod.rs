//! Leftover relations, and advice on how a node is stored.

mod advice;
mod orphans;
mod plan;
mod storage;

pub use orphans::{drop_orphans, orphans};
pub use plan::plan;
pub use storage::storage;

/// A page must not hang behind a rebuild.
const IMPATIENT: &str = "set local lock_timeout = '2s'";
