//! What the database holds for each node.
