//! Schedules, and the alerts that tell of trouble.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;

use crate::runs::RunSummary;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScheduleStatus {
    pub name: String,
    pub cron: String,
    /// The cron expression in words.
    pub description: String,
    pub time_zone: String,
    pub commands: Vec<String>,
    /// `None` on a target where it does not fire by itself.
    pub next_at: Option<DateTime<Utc>>,
    /// Its latest runs, one for each command, newest first.
    pub runs: Vec<RunSummary>,
    /// When a firing was last passed over, because the one before was still running or it came too late.
    pub passed_over_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    FailedRun,
    StaleSource,
    Drift,
}

/// Something that has got into trouble, or out of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub kind: Trouble,
    /// A schedule, command, source or model.
    pub subject: String,
    pub recovered: bool,
    /// One sentence, which quotes no row data.
    pub text: String,
}

/// The changes that one run brought. This is also the body of a plain JSON webhook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    pub project: String,
    pub target: String,
    pub run_id: i64,
    pub at: DateTime<Utc>,
    pub link: String,
    pub changes: Vec<Change>,
}

/// One alert on its way to one webhook.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: i64,
    pub webhook: String,
    pub alert: Alert,
    pub attempts: u32,
    /// `None` once it is delivered or given up.
    pub next_attempt_at: Option<DateTime<Utc>>,
    pub delivered_at: Option<DateTime<Utc>>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SchedulesOverview {
    pub schedules: Vec<ScheduleStatus>,
    pub webhooks: Vec<String>,
    pub deliveries: Vec<Delivery>,
    /// A mistake in tidemark.yml, whose last good contents stay in force, or why history is missing.
    pub problem: Option<Diagnostic>,
}
