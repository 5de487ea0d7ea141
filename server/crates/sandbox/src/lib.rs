//! A private PostgreSQL, started from the installed binaries.
