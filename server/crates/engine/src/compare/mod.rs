//! Holds incremental tables against their own SQL, and repairs them.
