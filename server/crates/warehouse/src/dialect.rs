//! What differs between PostgreSQL and the engines built on it.
