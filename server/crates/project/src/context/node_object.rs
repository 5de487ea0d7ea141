//! A node as the naming macros and `results` see it: an object, where `model` and `graph` hold mappings.

use std::sync::OnceLock;

use tidemark_diagnostic::Result;
use tidemark_template::{Call, Object, Value, value};

use super::config::Reader;
use crate::{Compiled, Config, Json, Node, Project, manifest};

struct NodeObject {
    node: Node,
    /// Most naming macros read nothing, or only what `node` has at hand.
    fields: OnceLock<Json>,
}

impl Project {
    /// What a hook sees as `result.node`.
    pub fn node_object(&self, node: &Node, compiled: Option<&Compiled>) -> Value {
        value::object(NodeObject { node: node.clone(), fields: self.node_json(node, compiled).into() })
    }
}

/// For a node that is still being parsed.
pub(crate) fn unlinked_object(node: &Node) -> Value {
    value::object(NodeObject { node: node.clone(), fields: OnceLock::new() })
}

impl NodeObject {
    fn fields(&self) -> &Json {
        self.fields.get_or_init(|| manifest::unlinked_json(&self.node))
    }
}

impl Object for NodeObject {
    fn type_name(&self) -> &'static str {
        "Node"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let node = &self.node;
        Some(match name {
            "name" => node.name.as_str().into(),
            "resource_type" => node.kind.as_str().into(),
            "package_name" => (*node.package).into(),
            "path" => node.path.as_str().into(),
            "fqn" => value::list(node.fqn.iter().map(String::as_str)),
            "config" => value::object(ConfigObject(node.config.clone())),
            "identifier" => node.relation.identifier.as_str().into(),
            "search_name" => node.label().into(),
            "is_versioned" => node.version().is_some().into(),
            "is_refable" => node.kind.is_refable().into(),
            "is_relational" => node.has_relation().into(),
            "is_ephemeral" | "is_ephemeral_model" => node.is_ephemeral().into(),
            "depends_on_nodes" => value::from_json(self.fields().pointer("/depends_on/nodes")?),
            _ => value::from_json(self.fields().get(name)?),
        })
    }

    fn method(&self, name: &str, _call: &Call) -> Result<Option<Value>> {
        Ok((name == "to_dict").then(|| value::from_json(self.fields())))
    }
}

/// Any key that it lacks is none.
struct ConfigObject(Config);

impl Object for ConfigObject {
    fn type_name(&self) -> &'static str {
        "NodeConfig"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        Some(self.0.get(name).map_or(Value::from(()), value::from_json))
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.0.iter().map(|(key, _)| key.as_str().into()).collect())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        if name == "to_dict" {
            return Ok(Some(value::dict(
                self.0.iter().map(|(key, set)| (key.as_str(), value::from_json(set))),
            )));
        }
        Reader(Some(self.0.clone())).method(name, call)
    }
}
