//! The private PostgreSQL, the example project and `tidemark demo`.

mod sandbox;
