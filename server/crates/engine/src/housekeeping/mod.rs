//! Finds orphans and missing indexes.
