//! Comparing and repairing incremental models.
