//! What the command line says about loading and rendering a project.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::yaml;

use crate::{Json, Map};

/// The caller resolves `DBT_*` variables into these fields.
#[derive(Debug, Clone, Default)]
pub struct LoadOptions {
    /// By default, the nearest folder from the working one upwards that has a `dbt_project.yml`.
    pub project_dir: Option<PathBuf>,
    /// By default, the first of the working folder, `~/.dbt` and the project's that has a `profiles.yml`.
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
    /// Files of the root project to take as present with this text, whatever is on disk, by their paths
    /// from its root. A preview uses them to see the project as it would be.
    pub drafts: BTreeMap<String, Arc<str>>,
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
    match yaml::parse(text, flag)?.root.to_json() {
        Json::Object(mapping) => Ok(mapping),
        Json::Null => Ok(Map::new()),
        _ => Err(Diagnostic::new(format!("{flag} must be a YAML mapping"))
            .hint(format!("leave a space after each colon: {flag} '{{key: value}}'"))),
    }
}

impl Flags {
    /// By their names in lower case.
    pub(crate) fn to_map(&self) -> Map {
        let mut all = self.other.clone();
        all.insert("which".into(), self.which.as_str().into());
        let switches = [
            ("full_refresh", self.full_refresh),
            ("empty", self.empty),
            ("store_failures", self.store_failures),
            ("fail_fast", self.fail_fast),
            ("warn_error", self.warn_error),
        ];
        all.extend(switches.map(|(name, is_on)| (name.into(), is_on.into())));
        all
    }
}
