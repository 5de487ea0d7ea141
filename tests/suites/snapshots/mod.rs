//! Snapshots: their invariants, commands and pages.
