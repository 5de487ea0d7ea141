//! Exposures and groups.

use itertools::Itertools;

use super::{Parser, Properties};
use crate::config::Layer;
use crate::document::Yaml;
use crate::{Details, Exposure, Group, Json, Node, NodeKind, Owner};

const KEYS: &[&str] = &[
    "name",
    "type",
    "label",
    "maturity",
    "url",
    "description",
    "owner",
    "depends_on",
    "config",
    "tags",
    "meta",
];
const KINDS: &[&str] = &["dashboard", "notebook", "analysis", "ml", "application"];
const MATURITIES: &[&str] = &["low", "medium", "high"];

impl Parser {
    pub(super) fn exposures(&self, file: &Properties) -> Vec<Node> {
        let exposure = |(name, entry): (String, Yaml)| {
            entry.check_keys(KEYS);
            let mut node = self.declared_node(NodeKind::Exposure, file, entry, &[&name]);
            node.description = self.describe(entry).text;
            self.configure(&mut node, &[&Layer::of_entry(entry, &["tags", "meta"])]);
            for parent in entry.items("depends_on") {
                let mentions = self.mentions_in(&node, parent);
                node.mentions.extend(mentions);
            }
            node.details = Details::Exposure(Box::new(Exposure {
                kind: entry.required("type").and_then(|_| choice(entry, "type", KINDS)).unwrap_or_default(),
                label: entry.text("label"),
                maturity: choice(entry, "maturity", MATURITIES),
                url: entry.text("url"),
                owner: owner(entry),
            }));
            node
        };
        file.document.root().named_items("exposures").map(exposure).collect()
    }

    pub(super) fn groups(&self, properties: &[Properties]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for file in properties {
            let package = &self.packages[file.package].package.name;
            for (name, entry) in file.document.root().named_items("groups") {
                if groups.iter().any(|other| other.name == name && other.package == *package) {
                    entry.fail(format!("there are two groups named `{name}`"), "rename one of them");
                }
                let config = Layer::of_entry(entry, &["meta"]);
                groups.push(Group {
                    name,
                    package: package.clone(),
                    path: file.path.clone(),
                    original_file_path: file.document.file.path.clone(),
                    owner: owner(entry),
                    description: entry.get("description").map(|_| self.describe(entry).text),
                    meta: config.get("meta").and_then(Json::as_object).cloned().unwrap_or_default(),
                });
            }
        }
        groups
    }
}

fn choice(entry: Yaml, key: &str, choices: &[&str]) -> Option<String> {
    let written = entry.get(key)?;
    let text = written.as_text()?;
    if !choices.contains(&text.as_str()) {
        written.fail(
            format!("`{text}` is not a {key} of exposure"),
            format!("use one of {}", choices.iter().join(", ")),
        );
    }
    Some(text)
}

fn owner(entry: Yaml) -> Owner {
    let owner: Owner = entry.parse("owner").unwrap_or_default();
    if owner.name.is_none() && owner.email.is_none() {
        entry.fail("this entry has no owner", "add `owner: {name: …}` or `owner: {email: …}`");
    }
    owner
}
