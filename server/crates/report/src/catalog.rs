//! What the docs show of a project.
