//! Distributed tables on Citus.

fn main() {}
