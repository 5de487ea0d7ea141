//! What a repair will do, and what it did.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Comparison, Tally};

/// Counts of keys; of rows, for a model without a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepairPlan {
    pub insert: u64,
    pub rewrite: u64,
    pub deduplicate: u64,
    pub delete: u64,
    /// Extra keys that stay, because deleting them was not asked for.
    pub keep: u64,
}

impl RepairPlan {
    /// A repair of the whole table writes pending keys too. One of a part must leave them, or it could
    /// move the watermark past pending keys outside that part.
    pub fn of(comparison: &Comparison, delete_extra: bool) -> Self {
        let pending = if comparison.scope.is_whole() { comparison.pending } else { Tally::default() };
        let drift = comparison.drift;
        let extra = drift.extra + pending.extra;
        Self {
            insert: drift.missing + pending.missing,
            rewrite: drift.changed + pending.changed,
            deduplicate: drift.duplicated + pending.duplicated,
            delete: if delete_extra { extra } else { 0 },
            keep: if delete_extra { 0 } else { extra },
        }
    }

    pub fn writes(&self) -> u64 {
        self.insert + self.rewrite + self.deduplicate + self.delete
    }
}

impl fmt::Display for RepairPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.insert, "missing inserted"),
            (self.rewrite, "changed rewritten"),
            (self.deduplicate, "duplicated rewritten"),
            (self.delete, "extra deleted"),
            (self.keep, "extra kept"),
        ];
        let present = parts.into_iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = present.map(|(count, what)| format!("{count} {what}")).collect();
        if parts.is_empty() { f.write_str("nothing to repair") } else { f.write_str(&parts.join(", ")) }
    }
}

/// A repair that was applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repair {
    pub repaired_at: DateTime<Utc>,
    pub plan: RepairPlan,
}
