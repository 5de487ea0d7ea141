//! Leftover relations, and advice on how a model is stored.

use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;

/// A relation that Tidemark built and that no node owns any more.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orphan {
    /// `schema.name`.
    pub relation: String,
    /// `table`, `view` or `materialized view`.
    pub kind: String,
    /// The node that it was built for.
    pub unique_id: String,
    pub bytes: u64,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It would be dropped if asked.
    Listed,
    Dropped,
    /// A snapshot's history cannot be built again, so it is never dropped.
    KeptAsSnapshot,
    /// A node that is disabled may be enabled again by a variable.
    KeptAsDisabled,
    Refused(Diagnostic),
}

/// How a model, snapshot or source is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storage {
    pub missing_indexes: Vec<IndexAdvice>,
    /// Such as `partitioned by day on sold_at` or `distributed by shop_id`.
    pub layout: Vec<String>,
    /// Oldest first.
    pub partitions: Vec<PartitionSize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexAdvice {
    pub columns: Vec<String>,
    /// A sentence that says what reads the whole table without it.
    pub reason: String,
    /// Creates it now, without stopping writers where PostgreSQL allows that.
    pub statement: String,
    /// The entry for the node's `indexes`, which keeps it through rebuilds. `None` for a source.
    pub config: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartitionSize {
    pub name: String,
    /// Such as `2024-03-01 to 2024-03-02`.
    pub range: String,
    /// `None` until PostgreSQL has analysed it.
    pub estimated_rows: Option<u64>,
    pub bytes: u64,
}

/// What PostgreSQL would do for a model's next run. Nothing is run to find it out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QueryPlan {
    /// The output of `EXPLAIN`, for a monospaced block.
    pub text: String,
}
