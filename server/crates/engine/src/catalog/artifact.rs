//! `catalog.json`, in dbt's format.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;
use tidemark_diagnostic::Result;
use tidemark_project::{Json, Node, NodeKind};

use super::{Table, Tables};
use crate::Run;
use crate::artifacts::{Metadata, write_json};

#[derive(Serialize)]
struct Catalog<'a> {
    metadata: Metadata,
    nodes: IndexMap<&'a str, Json>,
    sources: IndexMap<&'a str, Json>,
    errors: Option<()>,
}

pub fn write_catalog_json(run: &Run, tables: &Tables) -> Result<()> {
    let project = &run.engine().project;
    let entries = |sources: bool| {
        let nodes = project.nodes().iter().filter(|node| (node.kind == NodeKind::Source) == sources);
        nodes.filter_map(|node| Some((node.unique_id.as_str(), entry(node, tables.get(&node.id)?)))).collect()
    };
    let metadata = Metadata::new("catalog/v1", run.runtime());
    let catalog = Catalog { metadata, nodes: entries(false), sources: entries(true), errors: None };
    write_json(&project.settings().target_path.join("catalog.json"), &catalog)
}

fn entry(node: &Node, table: &Table) -> Json {
    let columns = table.columns.iter().map(|column| {
        let fields = json!({"type": column.data_type, "index": column.position, "name": column.name, "comment": column.comment});
        (column.name.clone(), fields)
    });
    json!({
        "metadata": {
            "type": table.kind(), "schema": table.schema, "name": table.name, "database": node.relation.database,
            "comment": table.comment, "owner": table.owner,
        },
        "columns": columns.collect::<Json>(),
        "stats": {"has_stats": {
            "id": "has_stats", "label": "Has Stats?", "value": false, "include": false,
            "description": "Whether statistics were read for this table",
        }},
        "unique_id": node.unique_id,
    })
}
