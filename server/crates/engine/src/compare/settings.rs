//! What `meta.tidemark.compare` asks of a comparison.

use std::collections::BTreeMap;

use serde::Deserialize;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Node;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub ignore: Names,
    pub tolerance: Option<Tolerance>,
    /// Identifies the rows of a model that has no `unique_key`.
    pub key: Names,
    pub watermark: Option<String>,
    pub time_column: Option<String>,
    #[serde(rename = "where")]
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a column's name or a list of names")]
pub(super) enum Names {
    One(String),
    Several(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

impl Names {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a tolerance such as 0.01, or one for each column such as {amount: 0.01}"
)]
pub(super) enum Tolerance {
    /// For every column that holds fractions.
    All(Amount),
    ByColumn(BTreeMap<String, Amount>),
}

/// YAML 1.1 reads `1e-9` as text, so a number may come either way.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub(super) struct Amount(pub f64);

impl TryFrom<serde_json::Value> for Amount {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        number.filter(|number| number.is_finite() && *number >= 0.0).map(Self).ok_or("not a tolerance")
    }
}

impl Settings {
    pub fn of(node: &Node) -> Result<Self> {
        let Some(written) = node.config.tidemark("compare") else { return Ok(Self::default()) };
        Self::deserialize(written).map_err(|error| {
            Diagnostic::new(error).context("cannot read `meta.tidemark.compare`").at(node.place()).hint(
                "it is a mapping with any of `ignore`, `tolerance`, `key`, `watermark`, `time_column` and `where`",
            )
        })
    }
}
