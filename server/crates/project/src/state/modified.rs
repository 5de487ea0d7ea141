//! `state:modified` and its parts. A node is compared as the manifest has it.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;
use tidemark_diagnostic::{Diagnostic, Result};

use super::{Manifest, State, contract};
use crate::manifest::macros_named_in;
use crate::select::unknown;
use crate::{Json, Node, NodeId, NodeKind, Project, python};

const CHECKS: [&str; 10] = [
    "new",
    "old",
    "modified",
    "unmodified",
    "modified.body",
    "modified.configs",
    "modified.relation",
    "modified.persisted_descriptions",
    "modified.macros",
    "modified.contract",
];

const PLACE_KEYS: [&str; 3] = ["database", "schema", "alias"];

const TEST_KEYS: [&str; 9] = [
    "severity",
    "where",
    "limit",
    "fail_calc",
    "warn_if",
    "error_if",
    "store_failures",
    "store_failures_as",
    "sql_header",
];

struct Pair<'a> {
    node: &'a Node,
    new: Json,
    old: Json,
}

impl State {
    pub(crate) fn changed(
        &self,
        project: &Project,
        check: &str,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<BTreeSet<NodeId>> {
        if !CHECKS.contains(&check) {
            return Err(unknown("state", check, &CHECKS));
        }
        let manifest = self.manifest()?;
        if matches!(check, "modified" | "unmodified" | "modified.contract") {
            contract::check_for_breaks(project, manifest, warnings)?;
        }
        if matches!(check, "modified" | "modified.body") {
            warnings.extend(
                project.nodes_of(NodeKind::Seed).filter(|seed| seed.checksum == seed.file.path).map(|seed| {
                    Diagnostic::new(format!(
                        "the seed `{}` is too large to be compared, so a change in it goes unseen",
                        seed.name
                    ))
                    .hint("raise `maximum_seed_size_mib` under `flags:` in dbt_project.yml")
                    .code("SeedExceedsLimitSamePath")
                }),
            );
        }
        let macros = changed_macros(project, manifest);
        let calls_changed_macro = |node: &Node| {
            let written = || macros_named_in(&node.raw_code, &node.package, project.library());
            !macros.is_empty()
                && node.mentions.macros.iter().chain(&written()).any(|id| macros.contains(id.as_str()))
        };
        let is_picked = |node: &&Node| {
            let Some(old) = manifest.node(&node.unique_id) else {
                return match check {
                    "old" | "unmodified" => false,
                    "modified.macros" => calls_changed_macro(node),
                    _ => true,
                };
            };
            let pair = || Pair { node, new: project.node_json(node, None), old };
            match check {
                "new" => false,
                "old" => true,
                "modified" => calls_changed_macro(node) || !pair().is_same(),
                "unmodified" => !calls_changed_macro(node) && pair().is_same(),
                "modified.body" => !pair().same_body(),
                "modified.configs" => !pair().same_config(),
                "modified.relation" => !pair().same_relation(),
                "modified.persisted_descriptions" => !pair().same_persisted_descriptions(),
                "modified.macros" => calls_changed_macro(node),
                _ => !pair().same_contract(),
            }
        };
        Ok(project.nodes().par_iter().filter(is_picked).map(|node| node.id).collect())
    }
}

/// The macros whose text changed, and those that call one. Built-in macros differ from dbt's and never count.
fn changed_macros<'a>(project: &'a Project, manifest: &Manifest) -> HashSet<&'a str> {
    let own = || project.macros().iter().filter(|defined| &*defined.package != "dbt");
    let is_same = |defined: &&crate::Macro| {
        let old = manifest.macros.get(&defined.unique_id);
        old.is_some_and(|old| old.macro_sql.trim().lines().eq(defined.sql.trim().lines()))
    };
    let mut changed: HashSet<&str> =
        own().filter(|defined| !is_same(defined)).map(|defined| &*defined.unique_id).collect();
    if changed.is_empty() {
        return changed;
    }
    let calls = |defined: &'a crate::Macro| {
        (&*defined.unique_id, macros_named_in(&defined.sql, &defined.package, project.library()))
    };
    let mut others: Vec<(&str, Vec<String>)> = project.macros().iter().map(calls).collect();
    loop {
        let calls_changed =
            |(_, callees): &mut (&str, Vec<String>)| callees.iter().any(|id| changed.contains(id.as_str()));
        let callers: Vec<&str> = others.extract_if(.., calls_changed).map(|(id, _)| id).collect();
        if callers.is_empty() {
            return changed;
        }
        changed.extend(callers);
    }
}

/// Whether two values agree once nulls and empty collections are taken as absent, at any depth.
fn agree(left: &Json, right: &Json) -> bool {
    let is_blank = |value: &Json| match value {
        Json::Null | Json::Bool(false) => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(|field| agree(field, &Json::Null)),
        Json::Number(_) | Json::Bool(true) => false,
    };
    match (left, right) {
        (Json::Object(ours), Json::Object(theirs)) => {
            ours.keys().chain(theirs.keys()).all(|key| agree(&left[key], &right[key]))
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| agree(ours, theirs))
        }
        (Json::Null, other) | (other, Json::Null) => is_blank(other),
        _ => left == right,
    }
}

/// dbt records a list of a properties file twice over, and some values as their text.
fn is_written_alike(new: &Json, old: &Json) -> bool {
    match (new, old) {
        (Json::Array(new), Json::Array(old)) => new == old || new.iter().chain(new).eq(old),
        (Json::Object(ours), Json::Object(theirs)) => {
            ours.keys().chain(theirs.keys()).all(|key| is_written_alike(&new[key], &old[key]))
        }
        (_, Json::String(text)) => python::str(new) == *text,
        _ => new == old,
    }
}

impl Pair<'_> {
    fn same(&self, pointers: &[&str]) -> bool {
        let at = |node: &'_ Json, pointer: &str| node.pointer(pointer).cloned().unwrap_or_default();
        pointers.iter().all(|pointer| agree(&at(&self.new, pointer), &at(&self.old, pointer)))
    }

    fn is_same(&self) -> bool {
        match self.node.kind {
            NodeKind::Source => {
                self.same_relation()
                    && self.same_config()
                    && self.same(&["/fqn", "/quoting", "/freshness", "/loaded_at_field", "/external"])
            }
            NodeKind::UnitTest => self.same(&["/given", "/expect", "/overrides", "/versions"]),
            NodeKind::Exposure => {
                let parents = |node: &Json| {
                    node["depends_on"]["nodes"]
                        .as_array()
                        .map(|ids| ids.iter().cloned().collect::<HashSet<_>>())
                };
                parents(&self.new) == parents(&self.old)
                    && self.same_config()
                    && self.same(&["/fqn", "/type", "/owner", "/maturity", "/url", "/description", "/label"])
            }
            NodeKind::Metric => self.same(&[
                "/type",
                "/label",
                "/filter",
                "/type_params/measure",
                "/type_params/expr",
                "/type_params/window",
                "/type_params/metrics",
                "/type_params/numerator",
                "/type_params/denominator",
                "/config",
            ]),
            NodeKind::SemanticModel => self.same(&[
                "/model",
                "/description",
                "/defaults",
                "/entities",
                "/measures",
                "/dimensions",
                "/config",
            ]),
            NodeKind::SavedQuery => self.same(&["/query_params", "/description", "/label", "/group"]),
            _ if self.node.generic_test().is_some() => self.same_config() && self.same(&["/fqn"]),
            _ => {
                self.same_body()
                    && self.same_config()
                    && self.same_relation()
                    && self.same_persisted_descriptions()
                    && self.same_contract()
                    && self.same_overloads()
                    && self.same(&[
                        "/fqn",
                        "/latest_version",
                        "/access",
                        "/deprecation_date",
                        "/arguments",
                        "/returns",
                    ])
            }
        }
    }

    fn same_overloads(&self) -> bool {
        let count = |node: &Json| node["overloads"].as_array().map_or(0, Vec::len);
        let parts = ["defined_in", "arguments", "returns", "raw_body"];
        count(&self.new) == count(&self.old)
            && (0..count(&self.new))
                .all(|at| parts.iter().all(|part| self.same(&[&format!("/overloads/{at}/{part}")])))
    }

    fn same_body(&self) -> bool {
        let lines = |node: &Json| node["raw_code"].as_str().unwrap_or_default().replace("\r\n", "\n");
        if self.node.kind == NodeKind::Seed {
            self.same(&["/checksum"])
        } else {
            lines(&self.new) == lines(&self.old)
        }
    }

    /// Compares what was written rather than what it gave, so that another target changes nothing.
    fn same_setting(&self, key: &str) -> bool {
        let rendered = key.replace("_hook", "-hook");
        let same_rendered = || agree(&self.new["config"][&rendered], &self.old["config"][&rendered]);
        if self.node.config.was_called(key) {
            // dbt records the arguments of `config()` in a form of its own, but they are part of the code.
            return self.same_body() || same_rendered();
        }
        is_written_alike(&self.new["unrendered_config"][key], &self.old["unrendered_config"][key])
    }

    fn same_config(&self) -> bool {
        if self.node.kind == NodeKind::Source {
            return self.same(&["/config/event_time", "/config/meta", "/config/loaded_at_query"]);
        }
        let written = [&self.new, &self.old].map(|node| node["unrendered_config"].as_object());
        let is_compared = |key: &&String| match self.node.kind {
            NodeKind::Test => TEST_KEYS.contains(&key.as_str()),
            _ => !PLACE_KEYS.contains(&key.as_str()) && !matches!(key.as_str(), "tags" | "group"),
        };
        written
            .into_iter()
            .flatten()
            .flat_map(|config| config.keys())
            .filter(is_compared)
            .all(|key| self.same_setting(key))
    }

    fn same_relation(&self) -> bool {
        if self.node.kind == NodeKind::Source {
            return self.same(&["/unrendered_database", "/unrendered_schema", "/identifier"]);
        }
        PLACE_KEYS.iter().all(|key| self.same_setting(key))
    }

    fn same_persisted_descriptions(&self) -> bool {
        let persisted = self.node.config.persist_docs();
        let of_columns = |node: &Json| -> Json {
            let columns = node["columns"].as_object().into_iter().flatten();
            columns.map(|(name, column)| (name.clone(), column["description"].clone())).collect()
        };
        (!persisted.relation || self.same(&["/description"]))
            && (!persisted.columns || of_columns(&self.new) == of_columns(&self.old))
    }

    fn same_contract(&self) -> bool {
        self.node.kind != NodeKind::Model || contract::terms(&self.new) == contract::terms(&self.old)
    }
}
