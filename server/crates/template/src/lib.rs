//! dbt's Jinja on minijinja. Knows no project and no database.
//!
//! A [`Library`] holds every package's macros. A [`Renderer`] joins it to the names of one node and
//! renders [`Template`]s or calls [`Macro`]s. Values behave as Python's do.
//!
//! Render on threads with a stack of [`STACK_SIZE`].

/// Returns an error with a formatted message. The running template adds the place.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err(tidemark_diagnostic::Diagnostic::new(format!($($message)*)))
    };
}

mod blocks;
mod call;
mod compile;
mod context;
mod database;
mod filters;
mod library;
mod limits;
mod macros;
mod modules;
mod renderer;
mod run;
mod source;
pub mod value;
pub mod yaml;

pub use blocks::{Block, BlockKind, scan_blocks};
pub use call::{Args, Argument, Call};
pub use compile::{Template, has_jinja};
pub use context::{Column, DBT_VERSION, Policy, Relation};
pub use database::{Database, LogLevel, QueryResult, ResultColumn};
pub use library::{Library, Packages};
pub use limits::STACK_SIZE;
pub use macros::Macro;
pub use minijinja::Value;
pub use renderer::{Context, Mode, Renderer, Scope};
pub use source::Source;
pub use value::Object;
