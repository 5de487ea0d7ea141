//! Compiles and runs nodes.
