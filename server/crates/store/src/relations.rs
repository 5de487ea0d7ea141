//! The relations that Tidemark built.
