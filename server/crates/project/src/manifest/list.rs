//! The lines of `ls`.

use crate::{Json, Node, NodeKind, Project};

const DEFAULT_KEYS: [&str; 11] = [
    "name",
    "resource_type",
    "package_name",
    "original_file_path",
    "unique_id",
    "source_name",
    "alias",
    "config",
    "tags",
    "depends_on",
    "direct_parents",
];

impl Project {
    /// One line of `ls --output json`. Empty `keys` gives dbt's default ones;
    /// `config.materialized` reaches inside.
    pub fn ls_json(&self, node: &Node, keys: &[String]) -> Json {
        let mut whole = self.node_json(node, None);
        if node.kind == NodeKind::Model {
            whole["direct_parents"] = whole["depends_on"]["nodes"].clone();
        }
        let asked = keys.iter().flat_map(|keys| keys.split_whitespace());
        let keys = asked.chain(DEFAULT_KEYS.into_iter().filter(|_| keys.is_empty()));
        keys.filter_map(|key| {
            Some((key, key.split('.').try_fold(&whole, |value, part| value.get(part))?.clone()))
        })
        .collect()
    }

    /// One line of `ls --output selector`.
    pub fn ls_selector(&self, node: &Node) -> String {
        let Node { kind, package, .. } = node;
        match kind {
            NodeKind::UnitTest => format!("{kind}:{package}.{}", node.versioned_name()),
            NodeKind::Source
            | NodeKind::Exposure
            | NodeKind::Metric
            | NodeKind::SemanticModel
            | NodeKind::SavedQuery => {
                format!("{kind}:{package}.{}", node.label())
            }
            _ => node.fqn.join("."),
        }
    }

    /// One line of `ls --output name`.
    pub fn ls_name(&self, node: &Node) -> String {
        node.label()
    }
}
