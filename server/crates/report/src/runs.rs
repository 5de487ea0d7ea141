//! The history of runs.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;

use crate::run::{Level, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunState {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
    /// The process that ran it died or was stopped.
    Interrupted,
}

impl RunState {
    pub const ALL: [Self; 6] =
        [Self::Queued, Self::Running, Self::Succeeded, Self::Failed, Self::Cancelled, Self::Interrupted];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|state| state.as_str() == text)
    }

    pub fn is_over(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// The door through which a run was started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Terminal,
    Page,
    Schedule,
    Api,
}

impl Origin {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Page => "page",
            Self::Schedule => "schedule",
            Self::Api => "api",
        }
    }
}

/// How far a run's nodes have come. `finished` includes the failed, warned and skipped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub planned: u32,
    pub finished: u32,
    pub failed: u32,
    pub warned: u32,
    pub skipped: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: i64,
    /// The command line, without `tidemark`.
    pub command: String,
    pub author: String,
    pub origin: Origin,
    pub target: String,
    pub schedule: Option<String>,
    /// The run whose failed and skipped nodes this one repeats.
    pub retry_of: Option<i64>,
    pub state: RunState,
    pub queued_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    pub cancelled_by: Option<String>,
    pub tally: Tally,
    /// What a running run is doing.
    pub activity: Option<String>,
    /// Why the command could not run.
    pub error: Option<Diagnostic>,
}

impl RunSummary {
    pub fn seconds(&self) -> Option<f64> {
        Some((self.finished_at? - self.started_at?).as_seconds_f64())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunFilter {
    pub state: Option<RunState>,
    pub schedule: Option<String>,
    /// Text in the command or the author's name.
    pub search: String,
    /// Only runs older than the one with this id.
    pub before: Option<i64>,
}

/// One node's part in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunNode {
    pub unique_id: String,
    pub name: String,
    pub kind: String,
    /// `None` until the node ends.
    pub status: Option<Status>,
    /// `None` while the node waits.
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    pub thread: usize,
    pub message: Option<String>,
    pub rows: Option<u64>,
    pub failures: Option<i64>,
    pub error: Option<Diagnostic>,
}

impl RunNode {
    pub fn seconds(&self) -> Option<f64> {
        Some((self.finished_at? - self.started_at?).as_seconds_f64())
    }

    pub fn has_failed(&self) -> bool {
        self.status.is_some_and(Status::is_failure)
    }
}

/// How a node ended in a run that built or tested it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeOutcome {
    pub run_id: i64,
    pub status: Status,
    pub at: DateTime<Utc>,
    pub seconds: f64,
    pub rows: Option<u64>,
    pub failures: Option<i64>,
    /// After an error this may quote row data.
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLine {
    pub at: DateTime<Utc>,
    pub level: Level,
    pub unique_id: Option<String>,
    pub message: String,
}
