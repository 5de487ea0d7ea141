//! How old a source's data is.
