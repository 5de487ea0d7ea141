//! The lineage graph.
