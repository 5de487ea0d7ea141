//! The artifacts of an earlier invocation, of Tidemark or of dbt.

use std::path::Path;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{Node, RelationName};

/// A `--state` or `--defer-state` folder.
#[derive(Debug)]
pub struct State {}

impl State {
    /// Reads the folder now, so that the run may overwrite it. A relative path starts at `project_root`.
    pub fn load(_project_root: &Path, _folder: &Path) -> Result<Self> {
        Err(Diagnostic::new("state cannot be read yet"))
    }

    /// Fails unless the folder had a `manifest.json`, which `--defer` and `clone` need.
    pub fn require_manifest(&self) -> Result<()> {
        Ok(())
    }

    /// Where that invocation built `node`; `None` if it was new since, or ephemeral.
    pub fn relation(&self, _node: &Node) -> Option<RelationName> {
        None
    }
}
