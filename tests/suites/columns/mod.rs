//! Column lineage.
