//! Versions of seeds.
