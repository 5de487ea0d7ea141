//! Materializations and housekeeping.
