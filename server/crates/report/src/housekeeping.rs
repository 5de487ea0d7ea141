//! Orphans, index hints and partitions.
