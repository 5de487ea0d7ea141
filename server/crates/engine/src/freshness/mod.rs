//! Checks how old each source's data is.
