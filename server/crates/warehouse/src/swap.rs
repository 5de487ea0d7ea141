//! Replaces relations without losing what depends on them.
