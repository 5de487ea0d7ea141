//! What a snapshot run will do, and did.
