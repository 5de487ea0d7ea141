//! The stream of events that one run produces.

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;

/// How a node ended, in dbt's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    Pass,
    Warn,
    Fail,
    Error,
    #[serde(rename = "runtime error")]
    RuntimeError,
    #[serde(rename = "partial success")]
    PartialSuccess,
    Skipped,
    #[serde(rename = "no-op")]
    NoOp,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
            Self::Error => "error",
            Self::RuntimeError => "runtime error",
            Self::PartialSuccess => "partial success",
            Self::Skipped => "skipped",
            Self::NoOp => "no-op",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(text)).ok()
    }

    /// Whether it fails the command and stops what lies below the node.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Error | Self::RuntimeError | Self::PartialSuccess)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedNode {
    pub unique_id: String,
    pub name: String,
    /// dbt's resource type.
    pub kind: String,
    /// The positions, in the same plan, of the nodes that must end before this one starts.
    pub waits_for: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeResult {
    pub unique_id: String,
    pub name: String,
    /// dbt's resource type.
    pub kind: String,
    pub status: Status,
    pub started_at: DateTime<Utc>,
    pub finished_at: DateTime<Utc>,
    pub thread: usize,
    /// One line, such as `SELECT 120`.
    pub message: Option<String>,
    pub rows: Option<u64>,
    /// What a test's `fail_calc` came to.
    pub failures: Option<i64>,
    pub error: Option<Diagnostic>,
    pub compiled_sql: Option<String>,
    pub relation: Option<String>,
    /// What only this kind of node reports, such as a snapshot's counts.
    pub detail: Option<serde_json::Value>,
}

impl NodeResult {
    pub fn seconds(&self) -> f64 {
        (self.finished_at - self.started_at).as_seconds_f64()
    }

    pub fn detail<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(self.detail.as_ref()?).ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// Comes before any node starts. Run hooks are not planned, but start and finish like nodes.
    Planned(Vec<PlannedNode>),
    NodeStarted {
        unique_id: String,
        thread: usize,
        at: DateTime<Utc>,
    },
    /// A running node has reached a stage; `steps` is (done, in all) where they can be counted.
    Progress {
        unique_id: String,
        stage: String,
        steps: Option<(u64, u64)>,
    },
    /// Skipped nodes finish without having started.
    NodeFinished(Box<NodeResult>),
    Log {
        level: Level,
        unique_id: Option<String>,
        message: String,
    },
    /// The command's own data: a listing, rows, or what a macro printed.
    Output(String),
}

/// How a command ended, which is also its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exit {
    Success = 0,
    /// It ran, and a node failed.
    Failure = 1,
    /// It could not run, or was cancelled.
    Aborted = 2,
}
