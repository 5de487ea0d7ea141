//! How an incremental table differs from its own full-refresh SQL.

mod repair;
mod rows;

use std::fmt;

use chrono::{DateTime, SecondsFormat, Utc};
pub use repair::{Repair, RepairPlan};
pub use rows::{Cell, DifferingRow, RowFilter, RowPage, Sample};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[default]
    Equal,
    /// It differs only in what the next run will put right.
    Pending,
    /// It differs in what no run will put right.
    Drift,
}

impl Verdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Equal => "equal",
            Self::Pending => "pending",
            Self::Drift => "drift",
        }
    }
}

/// The ways in which a key can differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Missing,
    Changed,
    Extra,
    Duplicated,
}

impl Class {
    pub const ALL: [Self; 4] = [Self::Missing, Self::Changed, Self::Extra, Self::Duplicated];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Changed => "changed",
            Self::Extra => "extra",
            Self::Duplicated => "duplicated",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Missing => "expected, but not in the table",
            Self::Changed => "in the table with other values",
            Self::Extra => "in the table, but not expected",
            Self::Duplicated => "in the table more often than expected",
        }
    }
}

/// Keys by class; rows, for a model without a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub missing: u64,
    pub changed: u64,
    pub extra: u64,
    pub duplicated: u64,
}

impl Tally {
    pub fn of(&self, class: Class) -> u64 {
        match class {
            Class::Missing => self.missing,
            Class::Changed => self.changed,
            Class::Extra => self.extra,
            Class::Duplicated => self.duplicated,
        }
    }

    pub fn total(&self) -> u64 {
        self.missing + self.changed + self.extra + self.duplicated
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = Class::ALL.into_iter().filter(|class| self.of(*class) > 0);
        let parts: Vec<_> = present.map(|class| format!("{} {}", self.of(class), class.as_str())).collect();
        f.write_str(&parts.join(", "))
    }
}

/// The likely reason that no run will put a key right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Late,
    UnmovedWatermark,
    NullWatermark,
    Gone,
    SqlChanged,
    WrittenTwice,
    NextRunDiffers,
    Clock,
    NotSelected,
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Self::Late => "arrived outside the lookback",
            Self::UnmovedWatermark => "changed without moving the watermark",
            Self::NullWatermark => "the watermark is NULL",
            Self::Gone => "gone from the source",
            Self::SqlChanged => "the model's SQL changed since the last full build",
            Self::WrittenTwice => "written more than once",
            Self::NextRunDiffers => "the next run will write it, but not as a full refresh would",
            Self::Clock => "computed from the clock, and out of date",
            Self::NotSelected => "not selected by the incremental filter",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub cause: Cause,
    pub count: u64,
    /// What would prevent it.
    pub advice: String,
}

/// The part of a table to compare. The default is all of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub since: Option<DateTime<Utc>>,
    /// The first moment after the window.
    pub until: Option<DateTime<Utc>>,
    /// An SQL condition on the model's columns.
    pub filter: Option<String>,
}

impl Scope {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_window(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// The flags that ask for this scope.
    pub fn flags(&self) -> Vec<String> {
        self.parts(["--since=", "--until=", "--where="])
    }

    fn parts(&self, prefixes: [&str; 3]) -> Vec<String> {
        let written = |moment: DateTime<Utc>| {
            let text = moment.to_rfc3339_opts(SecondsFormat::AutoSi, true);
            text.trim_end_matches("T00:00:00Z").to_owned()
        };
        let values = [self.since.map(written), self.until.map(written), self.filter.clone()];
        prefixes
            .into_iter()
            .zip(values)
            .filter_map(|(prefix, value)| Some(format!("{prefix}{}", value?)))
            .collect()
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.parts(["from ", "before ", "where "]);
        if parts.is_empty() { f.write_str("whole table") } else { f.write_str(&parts.join(", ")) }
    }
}

/// A compared column, and the keys found on both sides in which it differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnMatch {
    pub name: String,
    /// The type in which it is compared.
    pub data_type: String,
    pub drift: u64,
    pub pending: u64,
}

/// A remark on one column: why it is left out, or how its definition differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnNote {
    pub name: String,
    pub note: String,
    /// What it makes of the verdict, whatever the rows say.
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Day {
    /// `YYYY-MM-DD`; `None` for rows without a date.
    pub day: Option<String>,
    pub drift: u64,
    pub pending: u64,
}

/// The outcome of one comparison. It holds counts and no rows, so anyone who may see statuses may see it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comparison {
    pub unique_id: String,
    pub name: String,
    pub relation: String,
    pub compared_at: DateTime<Utc>,
    pub seconds: f64,
    pub verdict: Verdict,
    pub scope: Scope,
    /// Empty when whole rows are compared.
    pub key: Vec<String>,
    pub table_rows: u64,
    pub expected_rows: u64,
    pub equal: u64,
    pub drift: Tally,
    pub pending: Tally,
    pub causes: Vec<Finding>,
    pub watermark: Option<String>,
    /// The lookback that would have caught every late row, such as `48 days`.
    pub lookback: Option<String>,
    pub sql_changed: bool,
    pub columns: Vec<ColumnMatch>,
    pub left_out: Vec<ColumnNote>,
    pub column_changes: Vec<ColumnNote>,
    /// The column that windows and `days` go by.
    pub time_column: Option<String>,
    pub days: Vec<Day>,
    pub warnings: Vec<String>,
    /// A digest of the drifted rows, by which a repair knows that it finds what was previewed.
    pub fingerprint: String,
}

impl Comparison {
    /// What the counts count.
    pub fn unit(&self, count: u64) -> &'static str {
        match (self.key.is_empty(), count) {
            (true, 1) => "row",
            (true, _) => "rows",
            (false, 1) => "key",
            (false, _) => "keys",
        }
    }

    /// The positions among `columns` of what identifies a row.
    pub fn key_positions(&self) -> Vec<usize> {
        let position = |part: &String| self.columns.iter().position(|column| column.name == *part);
        if self.key.is_empty() {
            (0..self.columns.len()).collect()
        } else {
            self.key.iter().filter_map(position).collect()
        }
    }

    /// The keys that are on both sides.
    pub fn shared(&self) -> u64 {
        let differing = [self.drift, self.pending].map(|tally| tally.changed + tally.duplicated);
        self.equal + differing.iter().sum::<u64>()
    }

    /// One line, such as `drift: 2 missing; pending: 1 changed; 40 keys equal`.
    pub fn headline(&self) -> String {
        let tallies = [("drift", self.drift), ("pending", self.pending)];
        let present = tallies.into_iter().filter(|(_, tally)| tally.total() > 0);
        let mut parts: Vec<_> = present.map(|(word, tally)| format!("{word}: {tally}")).collect();
        if self.column_changes.iter().any(|change| change.verdict != Verdict::Equal) {
            parts.push("the columns differ".to_owned());
        }
        parts.push(format!("{} {} equal", self.equal, self.unit(self.equal)));
        parts.join("; ")
    }
}

/// A kept comparison in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VerdictSummary {
    pub id: i64,
    pub unique_id: String,
    pub name: String,
    pub compared_at: DateTime<Utc>,
    pub verdict: Verdict,
    pub scope: Scope,
    pub equal: u64,
    pub drift: Tally,
    pub pending: Tally,
    /// The table has been rebuilt or dropped since, so the verdict no longer speaks for it.
    pub outdated: bool,
}

impl VerdictSummary {
    pub fn needs_attention(&self) -> bool {
        self.verdict == Verdict::Drift && !self.outdated
    }
}

/// An incremental model, as the list of comparisons shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ComparedModel {
    pub unique_id: String,
    pub name: String,
    /// What selects this model alone on a command line.
    pub selector: String,
    pub relation: String,
    pub strategy: String,
    pub key: Vec<String>,
    pub latest: Option<VerdictSummary>,
}

/// Everything on one model's page but its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelComparisons {
    pub model: ComparedModel,
    /// Newest first.
    pub history: Vec<VerdictSummary>,
    pub shown: Option<(VerdictSummary, Comparison)>,
    /// The last repair, while it can be undone.
    pub repair: Option<Repair>,
    /// The unique ids and names of the tables that are built from this one.
    pub downstream: Vec<(String, String)>,
}
