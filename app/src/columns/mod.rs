//! Column lineage.

/// What these pages ask of the server.
pub trait Columns: Send + Sync {}
