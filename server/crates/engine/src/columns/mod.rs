//! Column lineage across a project.
