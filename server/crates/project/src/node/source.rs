//! A source table and its freshness rules.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Json, Map};

/// What a source table has beyond [`super::Node`]. Settings made on the source are already inherited.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub source_name: String,
    pub source_description: String,
    pub source_meta: Map,
    pub loader: String,
    /// A column or an SQL expression. At most one of this and `loaded_at_query` is set.
    pub loaded_at_field: Option<String>,
    /// Jinja that may use `this`: pass it to [`crate::Project::render`].
    pub loaded_at_query: Option<String>,
    /// `None` when it was switched off with `freshness: null`.
    pub freshness: Option<Freshness>,
    pub external: Option<Json>,
    /// The `quoting` keys as declared.
    pub quoting: Map,
    pub unrendered_database: Option<String>,
    pub unrendered_schema: Option<String>,
}

impl Source {
    /// The rules, if there is a threshold to check.
    pub fn checked_freshness(&self) -> Option<&Freshness> {
        self.freshness.as_ref().filter(|rules| rules.warn_after.is_some() || rules.error_after.is_some())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Freshness {
    pub warn_after: Option<Threshold>,
    pub error_after: Option<Threshold>,
    /// An SQL condition on the rows to look at.
    pub filter: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Threshold {
    pub count: u64,
    pub period: Period,
}

impl Threshold {
    pub fn duration(self) -> Duration {
        let seconds = match self.period {
            Period::Minute => 60,
            Period::Hour => 3_600,
            Period::Day => 86_400,
        };
        Duration::from_secs(self.count.saturating_mul(seconds))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    Minute,
    Hour,
    Day,
}

impl Period {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Minute => "minute",
            Self::Hour => "hour",
            Self::Day => "day",
        }
    }
}
