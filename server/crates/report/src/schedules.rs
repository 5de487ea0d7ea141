//! Schedules and their firings.
