//! What the docs pages receive. Fields named `html` are already sanitised.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_report::freshness::Standing;
use tidemark_report::runs::NodeOutcome;

use super::Kind;
use crate::ui::Tone;

/// How many of a node's outcomes are shown.
pub const HISTORY_LENGTH: usize = 30;
pub const SAMPLE_ROWS: u64 = 100;

/// Enough of a node to link to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeLink {
    pub id: String,
    pub name: String,
    pub kind: Kind,
    pub health: Tone,
}

/// The start of a list that may be long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Links {
    pub first: Vec<NodeLink>,
    pub total: usize,
}

/// Something wrong, and where to look into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    pub tone: Tone,
    pub subject: String,
    pub text: String,
    pub href: String,
    pub at: Option<DateTime<Utc>>,
}

/// What the latest check of a source found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceState {
    pub standing: Standing,
    pub loaded_at: Option<DateTime<Utc>>,
    pub checked_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub text: String,
    pub html: String,
}

/// What the database says of a node's table or view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Presence {
    /// The node has no relation, or the database was not read.
    #[default]
    Unknown,
    Absent,
    Found {
        rows: Option<u64>,
        rows_are_exact: bool,
        bytes: Option<u64>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnDetail {
    pub name: String,
    /// The database's type, or else the declared one.
    pub data_type: Option<String>,
    pub html: String,
    pub tags: Vec<String>,
    /// The table has it and no properties file names it.
    pub undocumented: bool,
    /// A properties file names it and the table lacks it.
    pub absent: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inherited {
    pub column: String,
    pub html: String,
    pub from_id: String,
    pub from_node: String,
    pub from_column: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestDetail {
    pub id: String,
    pub kind: Kind,
    /// `unique` for a generic test, and its own name for any other.
    pub label: String,
    pub column: Option<String>,
    pub last: Option<NodeOutcome>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeDetail {
    pub node: NodeLink,
    /// The file that defines it.
    pub path: String,
    /// What selects it on the command line; `None` for a macro.
    pub selector: Option<String>,
    pub materialized: Option<String>,
    /// `schema.name`.
    pub relation: Option<String>,
    pub presence: Presence,
    pub owner: Option<String>,
    pub tags: Vec<String>,
    /// An exposure's own address.
    pub url: Option<String>,
    pub html: String,
    /// Labelled values that only some kinds have.
    pub properties: Vec<(String, String)>,
    pub config: Vec<(String, String)>,
    /// A macro's arguments are its columns.
    pub columns: Vec<ColumnDetail>,
    pub tests: Vec<TestDetail>,
    pub code: Option<Code>,
    pub parents: Links,
    pub children: Links,
    pub macros: Links,
    pub last: Option<NodeOutcome>,
    pub freshness: Option<SourceState>,
    pub concerns: Vec<Concern>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub folder: String,
    pub nodes: u64,
    pub described: u64,
    pub tested: u64,
    /// Columns that a properties file names.
    pub columns: u64,
    pub described_columns: u64,
}

/// One kind of trouble, worst first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attention {
    pub title: String,
    pub first: Vec<Concern>,
    pub total: usize,
}

/// What runs and checks have found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub attention: Vec<Attention>,
    /// Whether any node has been built, tested or checked.
    pub has_history: bool,
    pub tests_run: u64,
    pub tests_passed: u64,
    pub sources_with_limits: u64,
    pub sources_fresh: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub project: String,
    pub counts: Vec<(Kind, u64)>,
    pub html: String,
    /// The folders with the most nodes, by name.
    pub folders: Vec<Coverage>,
    pub whole: Coverage,
    /// `None` in the static site and while the database is down.
    pub findings: Option<Findings>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Grouping {
    #[default]
    Folder,
    Schema,
    Type,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchRequest {
    pub grouping: Grouping,
    /// `None` for the root.
    pub folder: Option<usize>,
    pub limit: usize,
    /// A node to list even past the limit, and whose folder to point out.
    pub reveal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderRow {
    pub id: usize,
    pub name: String,
    pub nodes: usize,
    /// The worst health within, if it is bad or a warning, and how many nodes have it.
    pub trouble: Option<(Tone, usize)>,
    pub holds_revealed: bool,
}

/// One level of the tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub folders: Vec<FolderRow>,
    pub nodes: Links,
}

/// The part of a node in which a search found its words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Found {
    Name,
    Column(String),
    Description(String),
    Code(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub node: NodeLink,
    pub folder: String,
    pub found: Found,
}
