//! `manifest.json` and the JSON of `ls`.

use std::collections::HashMap;
use std::path::Path;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{Compiled, Json, Node, NodeId, Project, Runtime};

/// The nodes whose compiled code goes into the manifest.
pub type CompiledNodes = HashMap<NodeId, Compiled>;

impl Project {
    /// Writes `manifest.json` into `folder`, creating it. `runtime` gives the invocation's id and start.
    pub fn write_manifest(
        &self,
        _folder: &Path,
        _runtime: &Runtime,
        _compiled: &CompiledNodes,
    ) -> Result<()> {
        Err(Diagnostic::new("manifests cannot be written yet"))
    }

    /// The node as the manifest has it, which is also what Jinja sees as `model` and `result.node`.
    pub fn node_json(&self, _node: &Node, _compiled: Option<&Compiled>) -> Json {
        Json::Null
    }

    /// One line of `ls --output json`. Empty `keys` gives dbt's default ones; `config.materialized` reaches inside.
    pub fn ls_json(&self, _node: &Node, _keys: &[String]) -> Json {
        Json::Null
    }

    /// One line of `ls --output selector`.
    pub fn ls_selector(&self, node: &Node) -> String {
        node.fqn.join(".")
    }

    /// One line of `ls --output name`.
    pub fn ls_name(&self, node: &Node) -> String {
        node.label()
    }
}
