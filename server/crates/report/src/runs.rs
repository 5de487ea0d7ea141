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

/// A failure that is the answer of a check which did its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Drift,
    StaleSource,
}

impl Finding {
    /// `kind` is dbt's resource type.
    fn of(kind: &str, status: Status) -> Option<Self> {
        match (kind, status) {
            ("model", Status::Fail) => Some(Self::Drift),
            ("source", Status::Error) => Some(Self::StaleSource),
            _ => None,
        }
    }
}

/// How far a run's nodes have come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub planned: u32,
    /// Includes the failed, warned and skipped.
    pub finished: u32,
    /// Includes the drifted and stale.
    pub failed: u32,
    pub warned: u32,
    pub skipped: u32,
    pub drifted: u32,
    pub stale: u32,
}

impl Tally {
    pub fn count(&mut self, kind: &str, status: Status) {
        let finding = Finding::of(kind, status);
        // Run hooks end like nodes, but are no part of the plan.
        self.finished += u32::from(kind != "operation");
        self.failed += u32::from(status.is_failure());
        self.warned += u32::from(status == Status::Warn);
        self.skipped += u32::from(status == Status::Skipped);
        self.drifted += u32::from(finding == Some(Finding::Drift));
        self.stale += u32::from(finding == Some(Finding::StaleSource));
    }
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
    /// What a failed run found, if nothing else went wrong in it.
    pub fn finding(&self) -> Option<Finding> {
        let Tally { failed, drifted, stale, .. } = self.tally;
        if self.state != RunState::Failed || self.error.is_some() || failed == 0 {
            return None;
        }
        let counts = [(drifted, Finding::Drift), (stale, Finding::StaleSource)];
        counts.into_iter().find(|(count, _)| *count == failed).map(|(_, finding)| finding)
    }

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A node that has not started, with the name and kind that its id spells.
    pub fn waiting(unique_id: &str) -> Self {
        let mut parts = unique_id.splitn(3, '.');
        Self {
            unique_id: unique_id.to_owned(),
            kind: parts.next().unwrap_or_default().to_owned(),
            name: parts.last().unwrap_or(unique_id).to_owned(),
            ..Self::default()
        }
    }

    pub fn seconds(&self) -> Option<f64> {
        Some((self.finished_at? - self.started_at?).as_seconds_f64())
    }

    pub fn finding(&self) -> Option<Finding> {
        Finding::of(&self.kind, self.status?)
    }

    pub fn has_failed(&self) -> bool {
        self.status.is_some_and(Status::is_failure)
    }
}

/// How a node ended in a run that built or tested it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeOutcome {
    pub run_id: i64,
    pub status: Status,
    pub at: DateTime<Utc>,
    pub seconds: f64,
    pub rows: Option<u64>,
    pub failures: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLine {
    pub at: DateTime<Utc>,
    pub level: Level,
    pub unique_id: Option<String>,
    pub message: String,
}

/// What a run's page asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunQuery {
    /// Text in a node's name or a line of the log.
    pub search: String,
    /// The least level of the log's lines; without it the log is left out.
    pub level: Option<Level>,
    /// The node to show with its SQL.
    pub node: Option<String>,
    pub page: usize,
}

/// One bar of a Gantt chart, in seconds from the start of the run's first node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub unique_id: String,
    pub name: String,
    pub status: Option<Status>,
    pub lane: usize,
    pub start: f64,
    pub end: f64,
    /// On the chain of dependent nodes that took longest, which more threads cannot shorten.
    pub critical: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    pub seconds: f64,
    pub lanes: usize,
    pub bars: Vec<Bar>,
    /// How many of the shortest bars were left out.
    pub omitted: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunDetail {
    pub run: RunSummary,
    pub timeline: Timeline,
    /// One page of the matching nodes, failures first.
    pub nodes: Vec<RunNode>,
    pub matching_nodes: usize,
    /// The chosen node and its SQL.
    pub chosen: Option<(RunNode, Option<String>)>,
    /// The last matching lines; `None` for a role that may not read them.
    pub log: Option<Vec<LogLine>>,
    pub can_retry: bool,
}

impl RunDetail {
    pub const NODES_PER_PAGE: usize = 100;
    pub const LOG_LINES: usize = 500;
}

/// What a button shows of the run that it started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunProgress {
    pub run: RunSummary,
    /// Once the run has ended: its first few failures, or all nodes of a small run.
    pub highlights: Vec<RunNode>,
}
