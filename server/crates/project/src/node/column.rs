//! Columns and constraints as properties files declare them.

use serde::{Deserialize, Serialize};

use super::RelationName;
use crate::Map;

#[derive(Debug, Clone, Default)]
pub struct Column {
    pub name: String,
    pub description: String,
    pub data_type: Option<String>,
    /// Whether SQL must name the column in double quotes.
    pub quote: Option<bool>,
    pub constraints: Vec<Constraint>,
    pub tags: Vec<String>,
    pub meta: Map,
    pub doc_blocks: Vec<String>,
    /// Keys that have no field here, such as `granularity`.
    pub extra: Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConstraintKind {
    Check,
    NotNull,
    Unique,
    PrimaryKey,
    ForeignKey,
    Custom,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Constraint {
    #[serde(rename = "type")]
    pub kind: ConstraintKind,
    pub name: Option<String>,
    pub expression: Option<String>,
    /// Empty on a column's constraint.
    #[serde(default)]
    pub columns: Vec<String>,
    /// A foreign key's `ref(…)` or `source(…)` as written.
    pub to: Option<String>,
    /// The relation that `to` names. Its node is a parent of the model, unless it is the model.
    #[serde(skip)]
    pub to_relation: Option<RelationName>,
    #[serde(default)]
    pub to_columns: Vec<String>,
    #[serde(default = "yes")]
    pub warn_unenforced: bool,
    #[serde(default = "yes")]
    pub warn_unsupported: bool,
}

fn yes() -> bool {
    true
}
