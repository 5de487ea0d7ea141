//! Source freshness.
