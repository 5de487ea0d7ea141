//! What loading a seed will do, and did.

use std::collections::BTreeMap;
use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;

use crate::grid::Grid;
use crate::run::Status;

/// The largest file that can be uploaded.
pub const MAX_UPLOAD_BYTES: u64 = 250_000_000;
/// Past this size, data is better loaded as a source than kept in git.
pub const BULK_BYTES: u64 = 5_000_000;

/// How a file turned out to be laid out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// `None` for a workbook, like `separator`.
    pub encoding: Option<String>,
    pub separator: Option<char>,
    pub sheets: Vec<String>,
    pub sheet: Option<String>,
    pub header_line: u64,
}

/// Something that the reader did or noticed, which does not stop the load.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    /// The table may not be what the file's author meant.
    pub caution: bool,
    pub text: String,
}

impl Remark {
    pub fn info(text: impl Into<String>) -> Self {
        Self { caution: false, text: text.into() }
    }

    pub fn caution(text: impl Into<String>) -> Self {
        Self { caution: true, text: text.into() }
    }
}

/// A file can be read in several ways, and a setting must choose one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub setting: String,
    pub line: Option<u64>,
    pub column: Option<String>,
    pub text: String,
    pub answers: Vec<Answer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The setting's value.
    pub value: String,
    pub meaning: String,
}

/// A cell that cannot be loaded or, without a column, a whole row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BadCell {
    pub line: u64,
    pub column: Option<String>,
    pub value: String,
    pub reason: String,
}

impl fmt::Display for BadCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, column, value, reason } = self;
        match column {
            Some(column) => write!(f, "`{value}` in column `{column}` on line {line} {reason}"),
            None => write!(f, "line {line} {reason}: `{value}`"),
        }
    }
}

/// The first bad cells of a file, and how many there are in all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BadCells {
    pub first: Vec<BadCell>,
    pub count: u64,
}

impl BadCells {
    pub const KEPT: usize = 1000;
}

/// What the person who uploads a file has decided.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choices {
    /// Reading settings and answers to questions, by the setting's name.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// SQL types by column. An empty type lets the values decide.
    #[serde(default)]
    pub types: BTreeMap<String, String>,
    /// Keeps spaces around text and rows of bare separators.
    #[serde(default)]
    pub untidy: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreviewColumn {
    pub name: String,
    pub data_type: String,
    /// Its type in the present table; `None` for a new column.
    pub present_type: Option<String>,
    pub empty_cells: u64,
}

/// Rows against the present table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// The column that pairs old rows with new ones. Without one, no row counts as changed.
    pub key: Option<String>,
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
    pub unchanged: u64,
    pub columns: Vec<String>,
    pub samples: Vec<ChangedRow>,
}

/// An added row has no `old`, and a removed row no `new`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedRow {
    pub old: Option<Vec<Option<String>>>,
    pub new: Option<Vec<Option<String>>>,
}

/// One of the seed's tests, run on the new rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestTrial {
    pub unique_id: String,
    pub name: String,
    /// What it demands, in plain words where the test is one of the usual four.
    pub rule: String,
    pub status: Status,
    pub message: Option<String>,
    pub failing_rows: Grid,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependent {
    pub unique_id: String,
    pub name: String,
    /// dbt's resource type.
    pub kind: String,
}

/// Everything that loading an uploaded file would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    pub seed: String,
    pub is_new: bool,
    pub relation: String,
    /// The project's files that the load writes.
    pub files: Vec<String>,
    pub layout: Layout,
    pub remarks: Vec<Remark>,
    pub questions: Vec<Question>,
    pub bad_cells: BadCells,
    /// Whatever else stands in the way.
    pub errors: Vec<Diagnostic>,
    pub columns: Vec<PreviewColumn>,
    pub dropped_columns: Vec<String>,
    pub rows: u64,
    pub first_rows: Grid,
    pub changes: Option<Changes>,
    pub tests: Vec<TestTrial>,
    pub dependents: Vec<Dependent>,
    /// Identifies the seed's file, settings and table as they were found. A load is given it back.
    pub state: String,
}

impl Preview {
    pub fn can_load(&self) -> bool {
        self.questions.is_empty()
            && self.bad_cells.count == 0
            && self.errors.is_empty()
            && !self.tests.iter().any(|test| test.status.is_failure())
    }
}

/// A file that the server holds until it is loaded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Staged {
    pub id: String,
    pub file_name: String,
    pub bytes: u64,
    /// The version that it is a copy of.
    pub restores: Option<i32>,
}

/// The refusal of a file past [`MAX_UPLOAD_BYTES`].
pub fn too_large() -> Diagnostic {
    Diagnostic::new(format!("the file is larger than the limit of {} MB", MAX_UPLOAD_BYTES / 1_000_000))
        .hint("bulk data belongs in a source: load it into the database, and declare it under `sources:`")
}

/// A seed's name for a file: `Branch list (2).xlsx` gives `branch_list_2`.
pub fn name_for(file_name: &str) -> String {
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem).to_lowercase();
    let words =
        stem.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_')).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_") {
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name,
        name if name.is_empty() => "new_seed".to_owned(),
        name => format!("seed_{name}"),
    }
}

/// How an attempt to load an upload ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Loaded {
    /// `version` is `None` where no history can be kept. `afterwards` is the error of a hook that ran
    /// after the commit.
    Done { version: Option<i32>, preview: Box<Preview>, afterwards: Option<Diagnostic> },
    /// Nothing was written; the preview says why.
    Blocked(Box<Preview>),
    /// Nothing was written, since the seed is no longer as previewed. This is the preview as of now.
    Outdated(Box<Preview>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub number: i32,
    pub loaded_at: DateTime<Utc>,
    pub author: String,
    pub note: String,
    pub rows: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeedSummary {
    pub unique_id: String,
    pub name: String,
    pub description: String,
    pub file: String,
    pub bytes: u64,
    /// The package that it comes from, which makes it read-only.
    pub package: Option<String>,
    pub latest: Option<Version>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeedDetail {
    pub summary: SeedSummary,
    pub relation: String,
    /// Newest first.
    pub versions: Vec<Version>,
    pub dependents: Vec<Dependent>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowPage {
    pub grid: Grid,
    pub types: Vec<String>,
    pub total: u64,
}

impl RowPage {
    pub const SIZE: u64 = 100;
}
