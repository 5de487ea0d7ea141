//! `manifest.json` in dbt's schema v12, and the output of `ls`.

mod list;
mod node;
mod resources;
mod writer;

use std::collections::HashMap;
use std::io::BufWriter;
use std::path::Path;

use chrono::{DateTime, SecondsFormat, Utc};
use itertools::Itertools;
use md5::{Digest, Md5};
use serde_json::json;
use tidemark_diagnostic::{Context, Result};

use self::node::Wire;
pub(crate) use self::resources::macros_named_in;
use self::writer::ObjectWriter;
use crate::threads::in_pool;
use crate::{Compiled, DBT_VERSION, Json, Map, Node, NodeId, NodeKind, Project, Runtime};

/// The nodes whose compiled code goes into the manifest.
pub type CompiledNodes = HashMap<NodeId, Compiled>;

const SECTIONS: [&str; 8] = [
    "nodes",
    "sources",
    "exposures",
    "metrics",
    "semantic_models",
    "saved_queries",
    "unit_tests",
    "functions",
];

fn section(node: &Node) -> &'static str {
    match node.kind {
        NodeKind::Source => "sources",
        NodeKind::Exposure => "exposures",
        NodeKind::Metric => "metrics",
        NodeKind::SemanticModel => "semantic_models",
        NodeKind::SavedQuery => "saved_queries",
        NodeKind::UnitTest => "unit_tests",
        NodeKind::Function => "functions",
        _ => "nodes",
    }
}

impl Project {
    /// Writes `manifest.json` into `folder`, creating it. `runtime` gives the invocation's id and start.
    ///
    /// A reader sees the old file or the new one, never a part.
    pub fn write_manifest(&self, folder: &Path, runtime: &Runtime, compiled: &CompiledNodes) -> Result<()> {
        fs_err::create_dir_all(folder)?;
        let partial = folder.join(format!(".manifest.{}.json", uuid::Uuid::new_v4()));
        let written = fs_err::File::create(&partial)
            .and_then(|file| {
                in_pool(|| self.write_sections(ObjectWriter::new(BufWriter::new(file)), runtime, compiled))
            })
            .and_then(|()| fs_err::rename(&partial, folder.join("manifest.json")));
        written.inspect_err(|_| drop(fs_err::remove_file(&partial))).context("cannot write manifest.json")
    }

    fn write_sections(
        &self,
        mut out: ObjectWriter<impl std::io::Write>,
        runtime: &Runtime,
        compiled: &CompiledNodes,
    ) -> std::io::Result<()> {
        out.value("metadata", &self.metadata(runtime))?;
        for name in SECTIONS {
            let nodes = self.in_section(name).collect_vec();
            out.map(name, &nodes, |node| (&node.unique_id, self.wire(node, compiled.get(&node.id))))?;
        }
        out.map("macros", self.macros(), |defined| (&defined.unique_id, self.macro_json(defined)))?;
        out.map("docs", self.docs(), |doc| (&doc.unique_id, resources::doc_json(doc)))?;
        out.value("groups", &self.groups_json())?;
        out.value("selectors", &self.selectors().written)?;
        let disabled =
            self.disabled().iter().map(|node| (&node.unique_id, self.wire(node, None))).into_group_map();
        out.value("disabled", &disabled)?;

        let ids = |ids: &mut dyn Iterator<Item = NodeId>| {
            ids.map(|id| &self.node(id).unique_id).sorted_unstable().collect_vec()
        };
        out.map("parent_map", self.nodes(), |node| {
            (&node.unique_id, ids(&mut self.graph().parents(node.id)))
        })?;
        out.map("child_map", self.nodes(), |node| {
            (&node.unique_id, ids(&mut self.graph().children(node.id)))
        })?;
        let members = self.nodes().iter().filter_map(|node| Some((node.group.as_ref()?, &node.unique_id)));
        out.value("group_map", &members.into_group_map())?;
        out.finish()
    }

    fn in_section(&self, name: &str) -> impl Iterator<Item = &Node> {
        self.nodes().iter().filter(move |node| section(node) == name)
    }

    fn wire<'a>(&'a self, node: &'a Node, compiled: Option<&'a Compiled>) -> Wire<'a> {
        Wire { node, compiled, project: Some(self) }
    }

    fn metadata(&self, runtime: &Runtime) -> Json {
        let time = |moment: DateTime<Utc>| moment.to_rfc3339_opts(SecondsFormat::Micros, true);
        let quoting = self.settings().quoting;
        json!({
            "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
            "dbt_version": DBT_VERSION,
            "generated_at": time(Utc::now()),
            "invocation_id": runtime.invocation_id,
            "invocation_started_at": time(runtime.started_at),
            "env": custom_environment(),
            "project_name": self.name(),
            "project_id": hex::encode(Md5::digest(self.name())),
            "user_id": null,
            "send_anonymous_usage_stats": false,
            "adapter_type": "postgres",
            "quoting": {
                "database": quoting.database, "schema": quoting.schema, "identifier": quoting.identifier,
                "column": null,
            },
            "run_started_at": time(runtime.started_at),
        })
    }

    /// The node as the manifest has it, which is also what Jinja sees as `model` and `result.node`.
    pub fn node_json(&self, node: &Node, compiled: Option<&Compiled>) -> Json {
        serde_json::to_value(self.wire(node, compiled)).unwrap_or_default()
    }

    pub(crate) fn graph_json(&self) -> Json {
        let nodes =
            |name| self.in_section(name).map(|node| (&*node.unique_id, self.node_json(node, None))).collect();
        SECTIONS.into_iter().map(|name| (name, nodes(name))).chain([("groups", self.groups_json())]).collect()
    }
}

/// A node that is still being parsed, and so has no parents yet.
pub(crate) fn unlinked_json(node: &Node) -> Json {
    serde_json::to_value(Wire { node, compiled: None, project: None }).unwrap_or_default()
}

/// The `DBT_ENV_CUSTOM_ENV_*` variables, which artifacts record, without their prefix.
pub fn custom_environment() -> Map {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        Some((name.to_str()?.strip_prefix("DBT_ENV_CUSTOM_ENV_")?.to_owned(), value.to_str()?.into()))
    });
    variables.collect()
}
