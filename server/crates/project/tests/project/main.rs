//! Loads small projects from disk. Nothing here needs a database.
#![cfg(test)]

mod compiling;
mod configs;
mod files;
mod manifest;
mod mistakes;
mod profiles;
mod selection;
mod state;
mod support;
