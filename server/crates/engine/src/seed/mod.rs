//! Loads seeds.
