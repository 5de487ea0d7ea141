//! The rows that differ.

use serde::{Deserialize, Serialize};

use super::{Cause, Class};

/// PostgreSQL's own text; `None` is NULL.
pub type Cell = Option<String>;

/// A row of the table beside the row that was expected in its place. Either may be absent.
///
/// Cells are in the order of [`super::Comparison::columns`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DifferingRow {
    /// How its key differs.
    pub class: Class,
    pub pending: bool,
    pub cause: Option<Cause>,
    pub day: Option<String>,
    pub stored: Option<Vec<Cell>>,
    pub expected: Option<Vec<Cell>>,
    /// How many identical rows this one stands for.
    pub copies: u64,
    /// The positions of the cells that differ.
    pub differing: Vec<usize>,
}

impl DifferingRow {
    /// The cell as expected, or else as stored.
    pub fn cell(&self, position: usize) -> Option<&str> {
        self.expected.as_ref().or(self.stored.as_ref())?.get(position)?.as_deref()
    }
}

/// The differing rows that are kept with a comparison.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub rows: Vec<DifferingRow>,
    /// How many differing rows there are in all.
    pub total: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RowFilter {
    pub class: Option<Class>,
    pub pending: Option<bool>,
    /// The position of a column that must differ.
    pub column: Option<usize>,
    pub day: Option<String>,
    /// From 0.
    pub page: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowPage {
    pub rows: Vec<DifferingRow>,
    /// How many of the kept rows pass the filter.
    pub matching: u64,
    pub kept: u64,
    pub total: u64,
}

impl RowPage {
    pub const SIZE: usize = 50;
}
