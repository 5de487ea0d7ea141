//! The `columns` and `constraints` of a properties entry.

use itertools::Itertools;

use super::Parser;
use crate::config::{Layer, strings};
use crate::document::Yaml;
use crate::{Column, Constraint, ConstraintKind, Json, Node};

const KEYS: &[&str] = &[
    "name",
    "description",
    "data_type",
    "quote",
    "constraints",
    "tags",
    "meta",
    "config",
    "tests",
    "data_tests",
];

/// A column, and the entry that holds its tests.
pub(super) type Declared<'a> = (Column, Yaml<'a>);

impl Parser {
    pub(super) fn columns<'a>(&self, entries: impl Iterator<Item = Yaml<'a>>) -> Vec<Declared<'a>> {
        let entries = entries.filter(|entry| entry.is_mapping());
        entries.filter_map(|entry| Some((self.column(entry.required("name")?, entry), entry))).collect()
    }

    fn column(&self, name: String, entry: Yaml) -> Column {
        entry.check_keys(KEYS);
        let description = self.describe(entry);
        let config = Layer::of_entry(entry, &["tags", "meta"]);
        let all =
            |key: &'static str| config.iter().filter(move |(set, _)| *set == key).map(|(_, value)| value);
        let extra = entry.entries().filter(|field| !KEYS.contains(&field.key));
        Column {
            name,
            description: description.text,
            doc_blocks: description.blocks,
            data_type: entry.text("data_type"),
            quote: entry.parse("quote"),
            constraints: entry.items("constraints").filter_map(Yaml::deserialize).collect(),
            tags: all("tags").flat_map(strings).unique().map(String::from).collect(),
            meta: all("meta").filter_map(Json::as_object).flat_map(Clone::clone).collect(),
            extra: extra.map(|field| (field.key.into(), field.raw())).collect(),
        }
    }

    /// Makes the targets of foreign keys parents of the model.
    pub(super) fn mention_foreign_keys(&self, node: &mut Node, entry: Yaml) {
        for to in entry.items("constraints").filter_map(|constraint| constraint.get("to")) {
            let mut mentions = self.mentions_in(node, to);
            mentions.refs.retain(|parent| parent.name != node.name);
            node.mentions.extend(mentions);
        }
    }
}

/// A column that is declared twice keeps its first position and its last description.
pub(super) fn without_repeats(declared: Vec<Declared>) -> Vec<Column> {
    let by_name: indexmap::IndexMap<String, Column> =
        declared.into_iter().map(|(column, _)| (column.name.clone(), column)).collect();
    by_name.into_values().collect()
}

pub(super) fn is_primary_key(constraint: &Constraint) -> bool {
    constraint.kind == ConstraintKind::PrimaryKey
}
