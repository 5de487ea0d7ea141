//! What loading a seed will do, and did.
