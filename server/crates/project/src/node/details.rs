//! What each kind of node has beyond the common fields.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Constraint, Function, GenericTest, Source, UnitTest};
use crate::{Json, Map};

#[derive(Debug, Clone, Default)]
pub enum Details {
    /// Seeds, snapshots, singular tests and analyses.
    #[default]
    None,
    Model(Box<Model>),
    GenericTest(Box<GenericTest>),
    UnitTest(Box<UnitTest>),
    Source(Box<Source>),
    Exposure(Box<Exposure>),
    Operation(Operation),
    Function(Box<Function>),
    /// Metrics, semantic models and saved queries.
    Semantic(Box<Semantic>),
}

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub version: Option<Version>,
    pub latest_version: Option<Version>,
    /// RFC 3339.
    pub deprecation_date: Option<String>,
    pub constraints: Vec<Constraint>,
    /// Inferred from constraints, or else from `unique` and `not_null` tests.
    pub primary_key: Vec<String>,
    pub time_spine: Option<Json>,
}

/// A model's version: a number or a word. Two are equal when they print the same.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Version(pub Json);

impl Version {
    /// Numbers compare as numbers, anything else as text.
    pub fn compare(&self, other: &Self) -> Ordering {
        let (left, right) = (self.to_string(), other.to_string());
        match (left.parse::<f64>(), right.parse::<f64>()) {
            (Ok(left), Ok(right)) => left.total_cmp(&right),
            _ => left.cmp(&right),
        }
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.to_string().eq(&other.to_string())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Json::String(text) => f.write_str(text),
            other => other.fmt(f),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    /// One address or a list.
    pub email: Option<Json>,
    pub name: Option<String>,
    #[serde(flatten)]
    pub extra: Map,
}

#[derive(Debug, Clone, Default)]
pub struct Exposure {
    /// `dashboard`, `notebook`, `analysis`, `ml` or `application`.
    pub kind: String,
    pub label: Option<String>,
    pub maturity: Option<String>,
    pub url: Option<String>,
    pub owner: Owner,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunPhase {
    Start,
    End,
}

impl RunPhase {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Start => "on-run-start",
            Self::End => "on-run-end",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Operation {
    pub phase: RunPhase,
    /// Its position among its package's hooks of that phase.
    pub index: usize,
}

/// A definition that is read into the graph and the manifest but not executed.
#[derive(Debug, Clone, Default)]
pub struct Semantic {
    /// Its own keys, in the manifest's shape.
    pub fields: Map,
}
