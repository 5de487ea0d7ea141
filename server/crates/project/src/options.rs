//! What the command line says about loading and rendering a project.

use std::path::PathBuf;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::Map;

/// The caller resolves `DBT_*` variables into these fields.
#[derive(Debug, Clone, Default)]
pub struct LoadOptions {
    /// By default, the nearest folder from the working one upwards that has a `dbt_project.yml`.
    pub project_dir: Option<PathBuf>,
    /// By default, the first of the working folder, the project's and `~/.dbt` that has a `profiles.yml`.
    pub profiles_dir: Option<PathBuf>,
    pub profile: Option<String>,
    pub target: Option<String>,
    pub threads: Option<usize>,
    pub target_path: Option<PathBuf>,
    /// From `--vars`; see [`parse_vars`].
    pub vars: Map,
    pub flags: Flags,
    /// Skips the `require-dbt-version` check.
    pub no_version_check: bool,
}

/// What Jinja sees as `flags` and `invocation_args_dict`.
#[derive(Debug, Clone, Default)]
pub struct Flags {
    /// The command: `run`, `build`, `run-operation`, `freshness`, `generate`…
    pub which: String,
    pub full_refresh: bool,
    pub empty: bool,
    pub store_failures: bool,
    pub fail_fast: bool,
    pub warn_error: bool,
    /// Any others, by their names in lower case: `select`, `exclude`, `invocation_command`…
    pub other: Map,
}

/// Reads the YAML mapping given to `--vars` or `--args`. `flag` names it in errors.
pub fn parse_vars(text: &str, flag: &str) -> Result<Map> {
    Err(Diagnostic::new(format!("{flag} {text} cannot be read yet")))
}
