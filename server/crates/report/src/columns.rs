//! Where a column comes from and what it feeds.

use serde::{Deserialize, Serialize};

/// How a column's values are made from the columns that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Making {
    /// Tracing starts here: a source, a seed, or a table outside the project.
    Origin,
    Unchanged,
    Renamed,
    Computed,
    /// Computed without reading any column, like a constant or `count(*)`.
    Generated,
    Unknown,
}

impl Making {
    pub fn label(self) -> &'static str {
        match self {
            Self::Origin => "origin",
            Self::Unchanged => "passed through",
            Self::Renamed => "renamed",
            Self::Computed => "computed",
            Self::Generated => "reads no column",
            Self::Unknown => "unknown",
        }
    }
}

/// One line of a tree. It hangs from the nearest earlier step whose `depth` is one less.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub depth: usize,
    /// `None` for a table outside the project.
    pub unique_id: Option<String>,
    pub node: String,
    /// `None` where a model may read the column, in a way that cannot be traced.
    pub column: Option<String>,
    pub making: Making,
    /// Why the trace is incomplete here.
    pub unknown: Option<String>,
    /// The column is further up in this tree, with its branches.
    pub repeated: bool,
}

impl Step {
    /// How the column is made, and what is not known of that.
    pub fn remark(&self) -> String {
        match (&self.unknown, self.making) {
            (None, making) => making.label().to_owned(),
            (Some(reason), Making::Unknown) => format!("unknown: {reason}"),
            (Some(reason), making) => format!("{}, partly unknown: {reason}", making.label()),
        }
    }

    pub fn label(&self) -> String {
        self.column.as_ref().map_or_else(|| self.node.clone(), |column| format!("{}.{column}", self.node))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnTrace {
    pub column: Step,
    pub upstream: Vec<Step>,
    pub downstream: Vec<Step>,
    /// Whether a tree was cut at the caller's limit.
    pub truncated: bool,
}

/// The description of the column that another is an unchanged copy of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InheritedDescription {
    /// Markdown.
    pub description: String,
    pub unique_id: String,
    pub node: String,
    pub column: String,
}
