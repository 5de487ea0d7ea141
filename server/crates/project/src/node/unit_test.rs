//! A unit test and its fixtures.

use serde::{Deserialize, Serialize};

use super::{NodeId, Version};
use crate::{Json, Map};

#[derive(Debug, Clone, Default)]
pub struct UnitTest {
    /// The model under test; also the test's only parent.
    pub model: NodeId,
    pub model_name: String,
    pub version: Option<Version>,
    /// The `versions` key as written.
    pub versions: Option<Json>,
    pub given: Vec<Given>,
    pub expect: Fixture,
    pub overrides: Option<Overrides>,
}

#[derive(Debug, Clone, Default)]
pub struct Given {
    /// `ref(…)`, `source(…)` or `this`, as written.
    pub input: String,
    /// The node that `input` names; for `this`, the model under test.
    pub node: NodeId,
    pub fixture: Fixture,
}

impl Given {
    pub fn is_this(&self) -> bool {
        self.input.trim() == "this"
    }
}

/// Rows, already read from the fixture file if one was named.
#[derive(Debug, Clone, Default)]
pub struct Fixture {
    pub rows: FixtureRows,
    pub format: FixtureFormat,
    pub file: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum FixtureRows {
    /// From `dict` or `csv`. CSV cells are strings, and an empty cell is null.
    Rows(Vec<Map>),
    Sql(String),
}

impl Default for FixtureRows {
    fn default() -> Self {
        Self::Rows(Vec::new())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FixtureFormat {
    #[default]
    Dict,
    Csv,
    Sql,
}

/// Values that stand in for the project's own during one render.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overrides {
    /// What each macro returns, by `name` or `package.name`.
    pub macros: Map,
    pub vars: Map,
    pub env_vars: Map,
}
