//! The history of freshness checks.
