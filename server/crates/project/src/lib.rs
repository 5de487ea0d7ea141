//! A dbt project read into memory: its nodes, their DAG, selection and compilation. Knows no database.
//!
//! Start at [`Project::load`].

mod config;
mod context;
mod document;
mod files;
mod graph;
mod lookup;
mod manifest;
mod node;
mod options;
mod parse;
mod problems;
mod profile;
mod project;
mod python;
mod resources;
mod runtime;
mod select;
mod settings;
mod state;
mod threads;
mod warning;

pub use config::{Config, Contract, Hook, Index, PersistDocs, Severity};
pub use files::SourceFile;
pub use graph::Graph;
pub use manifest::{CompiledNodes, custom_environment};
pub use node::*;
pub use options::{Flags, LoadOptions, parse_vars};
pub use profile::Target;
pub use project::Project;
pub use resources::{DocBlock, Group, Macro, MacroArgument};
pub use runtime::{Batch, Compiled, Cte, Reference, ReferenceHook, Runtime};
pub use select::{IndirectSelection, Selected, Selection};
pub use settings::{Package, QueryComment, Settings};
pub use state::State;
pub use tidemark_template::DBT_VERSION;
pub use warning::{WarningAction, WarningPolicy};

/// Data read from YAML or given to `config()`.
pub type Json = serde_json::Value;
/// Keeps its keys in the order written.
pub type Map = serde_json::Map<String, Json>;
