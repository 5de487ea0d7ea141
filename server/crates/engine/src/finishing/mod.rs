//! Grants and comments, applied to whatever a node built.
