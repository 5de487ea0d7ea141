//! Tidemark's own tables.
