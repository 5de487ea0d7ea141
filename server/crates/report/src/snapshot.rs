//! Snapshots: what a run changes, what their history holds, and what is wrong with it.

use std::fmt::{self, Display};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::grid::Grid;

/// How many rows a page of versions or changes holds.
pub const PAGE_ROWS: u64 = 50;

pub type Cells = Vec<Option<String>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Also a key that was deleted and has returned.
    New,
    Changed,
    Deleted,
}

impl Change {
    pub const ALL: [Self; 3] = [Self::New, Self::Changed, Self::Deleted];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Changed => "changed",
            Self::Deleted => "deleted",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|change| change.as_str() == text)
    }
}

/// Keys, by what happened to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub new: u64,
    pub changed: u64,
    pub deleted: u64,
}

impl Counts {
    pub fn of(self, change: Change) -> u64 {
        match change {
            Change::New => self.new,
            Change::Changed => self.changed,
            Change::Deleted => self.deleted,
        }
    }

    pub fn add(&mut self, change: Change, keys: u64) {
        match change {
            Change::New => self.new += keys,
            Change::Changed => self.changed += keys,
            Change::Deleted => self.deleted += keys,
        }
    }

    pub fn total(self) -> u64 {
        self.new + self.changed + self.deleted
    }
}

impl Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} new, {} changed, {} deleted", self.new, self.changed, self.deleted)
    }
}

/// Something in the source or in the history that deserves a look. The gravest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    Conflict,
    MassDeletion,
    Doubled,
    Overlapping,
    Negative,
    FutureDated,
    Undated,
    RepeatedId,
    UnusableTime,
    Backwards,
    SilentChange,
    TimeZone,
    MassTouch,
    Late,
}

impl Concern {
    pub fn title(self) -> &'static str {
        match self {
            Self::Conflict => "Conflicting rows",
            Self::MassDeletion => "Most keys are gone from the source",
            Self::Doubled => "More than one open version",
            Self::Overlapping => "Overlapping versions",
            Self::Negative => "Versions that end before they start",
            Self::FutureDated => "Versions dated in the future",
            Self::Undated => "Versions with no start",
            Self::RepeatedId => "Versions that share a dbt_scd_id",
            Self::UnusableTime => "updated_at is NULL or more than a day ahead",
            Self::Backwards => "updated_at went backwards",
            Self::SilentChange => "Values changed while updated_at did not",
            Self::TimeZone => "updated_at and the history differ in time zone type",
            Self::MassTouch => "updated_at moved with no change in values",
            Self::Late => "Changes dated before the previous run",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Conflict => "Their history is left as it is until the source has one row for each key.",
            Self::MassDeletion => "A run stops unless this is confirmed: it is usually a failed load.",
            Self::Doubled | Self::Overlapping => "A join to the history repeats rows until it is mended.",
            Self::Negative | Self::FutureDated | Self::Undated => {
                "A join to the history misses these versions until it is mended."
            }
            Self::RepeatedId => "The id does not name one version until the history is mended.",
            Self::UnusableTime => "These rows are compared by their values and stamped with the run time.",
            Self::Backwards | Self::SilentChange => {
                "The timestamp strategy records nothing for them; the check strategy uses the run time."
            }
            Self::TimeZone => {
                "Times are converted in the session's zone. Cast updated_at to the history's type."
            }
            Self::MassTouch => {
                "Each gets a version that says nothing new. The check strategy would skip them."
            }
            Self::Late => "What the history says about moments before the previous run has changed.",
        }
    }

    /// Whether history is, or may be, wrong or missing because of it.
    pub fn is_grave(self) -> bool {
        self < Self::MassTouch
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub concern: Concern,
    /// 0 for a concern that is not about keys.
    pub keys: u64,
    pub examples: Vec<String>,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.concern.title())?;
        if self.keys > 0 {
            write!(f, ": {} {}", self.keys, if self.keys == 1 { "key" } else { "keys" })?;
        }
        if !self.examples.is_empty() {
            let more = if self.keys > self.examples.len() as u64 { "; …" } else { "" };
            write!(f, " ({}{more})", self.examples.join("; "))?;
        }
        Ok(())
    }
}

/// What a run did, or would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub counts: Counts,
    pub findings: Vec<Finding>,
    /// Changes to the table itself, in words.
    pub alterations: Vec<String>,
}

impl Summary {
    pub fn finding(&self, concern: Concern) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.concern == concern)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowChange {
    pub change: Change,
    pub key: String,
    pub before: Option<Cells>,
    pub after: Option<Cells>,
}

/// One page of changed rows, and the counts of all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub counts: Counts,
    pub columns: Vec<String>,
    pub rows: Vec<RowChange>,
}

/// Which changed rows to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slice {
    pub change: Option<Change>,
    /// From 0.
    pub page: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    pub summary: Summary,
    pub changes: Changes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PastRun {
    pub id: i64,
    pub ran_at: DateTime<Utc>,
    pub summary: Summary,
    /// Only the last run that wrote can be undone, or show its rows.
    pub is_undoable: bool,
    pub is_undone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub versions: u64,
    pub open: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    pub name: String,
    pub unique_id: String,
    pub relation: String,
    pub strategy: String,
    pub key: Vec<String>,
    pub hard_deletes: String,
    pub has_table: bool,
    /// The latest first.
    pub runs: Vec<PastRun>,
    pub integrity: Option<Integrity>,
}

impl Overview {
    /// For someone who may not see row data.
    pub fn hide_keys(&mut self) {
        let of_runs = self.runs.iter_mut().flat_map(|run| &mut run.summary.findings);
        for finding in of_runs.chain(self.integrity.iter_mut().flat_map(|check| &mut check.findings)) {
            finding.examples.clear();
        }
    }
}

/// The latest check of a history. It is sound if there are no findings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Integrity {
    pub checked_at: DateTime<Utc>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub valid_from: Option<String>,
    /// `None` while it is open.
    pub valid_to: Option<String>,
    /// The same span in seconds since 1970, where the columns hold times. An open version lasts until now.
    pub seconds: Option<(f64, f64)>,
    /// The marker row of `hard_deletes: new_record`.
    pub is_deletion: bool,
    pub cells: Cells,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyHistory {
    pub key: String,
    pub columns: Vec<String>,
    /// The oldest first.
    pub versions: Vec<Version>,
    /// How many still older ones are left out.
    pub omitted: u64,
}

/// What a search for a key finds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Found {
    Key(KeyHistory),
    /// The first few keys that contain the text, if any do.
    Candidates(Vec<String>),
}

/// One page of the table as it was at a moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AsOf {
    pub total: u64,
    pub grid: Grid,
    pub join_sql: String,
}

/// What mending does, or did. A version that it drops is the exact copy of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mending {
    pub findings: Vec<Finding>,
    pub changes: Changes,
    /// Names the state of the table that this was worked out for.
    pub token: String,
    /// Where the replaced versions are kept, once it is done.
    pub backup: Option<String>,
}
