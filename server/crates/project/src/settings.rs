//! `dbt_project.yml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{LoadOptions, Map, Target};

/// The root project or an installed package. Paths are as written, from `root`.
#[derive(Debug, Clone)]
pub struct Package {
    pub name: Arc<str>,
    pub version: Option<String>,
    pub root: Arc<Path>,
    pub model_paths: Vec<String>,
    pub seed_paths: Vec<String>,
    pub snapshot_paths: Vec<String>,
    pub test_paths: Vec<String>,
    pub analysis_paths: Vec<String>,
    pub macro_paths: Vec<String>,
    pub function_paths: Vec<String>,
    pub docs_paths: Vec<String>,
    pub asset_paths: Vec<String>,
}

/// The root project's settings, which can be read without its nodes, packages or profile.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The root project; `package.root` is absolute.
    pub package: Package,
    /// Absolute, with `--target-path` applied.
    pub target_path: PathBuf,
    /// Absolute.
    pub packages_install_path: PathBuf,
    /// As written.
    pub clean_targets: Vec<String>,
    /// The `flags:` mapping: `fail_fast`, `warn_error`, `warn_error_options`, `indirect_selection`…
    pub flags: Map,
    pub query_comment: QueryComment,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum QueryComment {
    /// The project says nothing.
    #[default]
    Default,
    Off,
    /// `comment` is Jinja, or `None` for the default text.
    Custom {
        comment: Option<String>,
        append: bool,
    },
}

impl Settings {
    /// For `deps`, `clean` and `debug`.
    pub fn load(_options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        Err(vec![Diagnostic::new("projects cannot be read yet")])
    }
}

impl Target {
    /// Reads the profile without parsing the project's nodes.
    pub fn load(_options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        Err(vec![Diagnostic::new("projects cannot be read yet")])
    }
}
