//! The history of runs.
