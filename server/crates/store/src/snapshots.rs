//! Snapshot runs, and what is kept to undo them.
