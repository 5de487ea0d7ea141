//! Packages, `init` and `clean`.

mod folders;
mod hub;
mod registry;
mod sources;
