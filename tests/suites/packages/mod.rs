//! Packages, `init` and `clean`.

mod folders;
mod hub;
mod outages;
mod registry;
mod sources;
