//! The private PostgreSQL, the example project and `tidemark demo`.

mod bank;
mod sandbox;
