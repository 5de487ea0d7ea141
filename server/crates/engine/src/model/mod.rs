//! Builds models.
