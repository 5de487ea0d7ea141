//! Packages, `init` and `clean`.
