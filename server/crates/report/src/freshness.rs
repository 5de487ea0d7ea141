//! How old a source's data is.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::run::Status;

/// The ages, in seconds, past which a source is late and stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub warn_after: Option<f64>,
    pub error_after: Option<f64>,
}

impl Limits {
    pub fn is_set(self) -> bool {
        self.warn_after.is_some() || self.error_after.is_some()
    }

    /// A source without rows has no age, and is past every limit.
    pub fn judge(self, age: Option<f64>) -> Status {
        let is_past = |limit: Option<f64>| limit.is_some_and(|limit| age.is_none_or(|age| age > limit));
        if is_past(self.error_after) {
            Status::Error
        } else if is_past(self.warn_after) {
            Status::Warn
        } else {
            Status::Pass
        }
    }
}

/// One look at a source. It is also the `detail` of the source's result in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    pub unique_id: String,
    /// Pass, warn, error or runtime error.
    pub status: Status,
    pub checked_at: DateTime<Utc>,
    /// The newest load time that is believed.
    pub loaded_at: Option<DateTime<Utc>>,
    /// The newest load time as PostgreSQL printed it, when it is more than a day ahead.
    pub disbelieved: Option<String>,
    pub error: Option<String>,
}

impl Check {
    /// Seconds from the newest load to the check.
    pub fn age(&self) -> Option<f64> {
        self.loaded_at.map(|loaded_at| (self.checked_at - loaded_at).as_seconds_f64())
    }
}

/// Where a source stands, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Standing {
    Broken,
    Stale,
    Late,
    /// It passed, but so long ago that the data seen then is now past a limit.
    CheckOutdated,
    NeverChecked,
    NoLimit,
    Fresh,
}

impl Standing {
    pub fn of(limits: Limits, latest: Option<&Check>, now: DateTime<Utc>) -> Self {
        let Some(check) = latest.filter(|_| limits.is_set()) else {
            return if limits.is_set() { Self::NeverChecked } else { Self::NoLimit };
        };
        let age_now = check.loaded_at.map(|loaded_at| (now - loaded_at).as_seconds_f64());
        match limits.judge(check.age()) {
            _ if check.status == Status::RuntimeError => Self::Broken,
            Status::Error => Self::Stale,
            Status::Warn => Self::Late,
            _ if limits.judge(age_now) != Status::Pass => Self::CheckOutdated,
            _ => Self::Fresh,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Broken => "Cannot be read",
            Self::Stale => "Stale",
            Self::Late => "Late",
            Self::CheckOutdated => "Check outdated",
            Self::NeverChecked => "Never checked",
            Self::NoLimit => "No limit set",
            Self::Fresh => "Fresh",
        }
    }

    /// Whether what is built on the source may be out of date.
    pub fn is_trouble(self) -> bool {
        self <= Self::Late
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFreshness {
    pub unique_id: String,
    /// `source.table`.
    pub name: String,
    pub limits: Limits,
    pub standing: Standing,
    /// The latest checks, oldest first.
    pub history: Vec<Check>,
}

/// A span of seconds in its two largest units, such as `3 h 20 min`.
pub fn span(seconds: f64) -> String {
    const UNITS: [(f64, &str); 4] = [(86_400.0, "d"), (3_600.0, "h"), (60.0, "min"), (1.0, "s")];
    let mut rest = seconds.max(0.0).round();
    let mut parts = Vec::new();
    for (size, unit) in UNITS.into_iter().skip_while(|(size, _)| seconds.round() < *size).take(2) {
        let count = (rest / size).floor();
        rest -= count * size;
        if count > 0.0 {
            parts.push(format!("{count} {unit}"));
        }
    }
    if parts.is_empty() { "0 s".to_owned() } else { parts.join(" ") }
}
