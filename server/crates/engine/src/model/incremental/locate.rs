//! Finds a batch's stored rows before the statement that writes them.
//!
//! PostgreSQL runs a `merge` or a `delete` on one core, and without an index most of that is a scan. A
//! `select` makes the same scan on several, and the write then goes straight to the rows' places.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::dialect::Batch;
use tidemark_warehouse::{Column, Relation, Session, args, literal, widen};

use super::matching::STORED;
use crate::planner::Estimate;

/// A planner's cost below which a scan is over before other processes have started.
const LEAST_COST: f64 = 15_000.0;
/// The batch's keys are held in the memory of each process.
const MOST_KEYS: u64 = 500_000;
/// With more of the table to rewrite than this, the scan is no longer the greater part.
const LEAST_ROWS_PER_KEY: u64 = 10;

/// Under a collation that equates different texts, the table and the batch may not agree on a match.
const SIZE_IF_PLAIN: &str = "
    select reltuples::bigint from pg_class
    where oid = to_regclass($1) and relkind = 'r' and not relhassubclass and not relhastriggers
      and current_setting('max_parallel_workers_per_gather') <> '0'
      and not exists (select from pg_attribute join pg_collation c on c.oid = attcollation
                      where attrelid in (to_regclass($1), to_regclass($2)) and not collisdeterministic)";

/// The places of every stored row that the batch can match, and perhaps of others.
pub(super) struct Located(Relation);

impl Located {
    /// `None` where that would save nothing. `key` has no NULL in the batch, and `matches` is the condition
    /// that a stored row is one of the batch's.
    pub fn find(
        session: &Session,
        table: &Relation,
        batch: &Batch,
        key: &[&Column],
        matches: &str,
    ) -> Result<Option<Self>> {
        let key = key.iter().copied().filter(|column| is_hashed(&column.data_type)).collect_vec();
        if key.is_empty() || batch.rows > MOST_KEYS || session.has_citus()? {
            return Ok(None);
        }
        let size: Option<(i64,)> =
            session.fetch_optional(SIZE_IF_PLAIN, args![table.to_string(), batch.relation.to_string()])?;
        let most = size.and_then(|(rows,)| u64::try_from(rows).ok()).unwrap_or(0) / LEAST_ROWS_PER_KEY;
        if batch.rows > most {
            return Ok(None);
        }
        let plan = |also: &str| {
            Estimate::of(session, &format!("select from {table} as {STORED} where {also} and {matches}"))
        };
        let attempt = || {
            let usual = plan("true")?;
            if usual.cost < LEAST_COST || usual.steps.iter().any(|step| step.contains("Index")) {
                return Ok(None);
            }
            let located = Self::scan(session, table, &batch.relation, &key, most)?;
            let is_direct = plan(&located.condition())?.steps.iter().any(|step| step == "Tid Scan");
            if is_direct
                && session.query(&format!("select count(*) from {}", located.0))?.parse::<u64>(0, 0)? < most
            {
                Ok(Some(located))
            } else {
                Err(Diagnostic::new("the usual plan is better"))
            }
        };
        // Failing gives the lock back, and leaves the work to the usual statement.
        Ok(session.attempt(attempt).unwrap_or_default())
    }

    fn scan(
        session: &Session,
        table: &Relation,
        batch: &Relation,
        key: &[&Column],
        most: u64,
    ) -> Result<Self> {
        let places = Relation::temporary(format!("tidemark_{}", uuid::Uuid::new_v4().simple()));
        let filter =
            key.iter().zip(1..).map(|(column, at)| format!("{} = any(${at})", column.name)).join(" and ");
        let create = format!(
            "create temporary table {} on commit drop as select ctid as place from {table} where {filter} limit {most}",
            places.name
        );
        // Other processes cannot read a temporary table, but they can be handed its keys.
        let keys = key.iter().map(|column| format!("array(select distinct {} from {batch})", column.name));
        let body = format!("begin execute {} using {}; end", literal(&create), keys.format(", "));
        // Another writer would move a row from its place. Readers are not held up.
        session.batch(&format!("lock {table} in share row exclusive mode nowait; do {}", literal(&body)))?;
        Ok(Self(places))
    }

    pub fn condition(&self) -> String {
        format!("{STORED}.ctid = any(array(select place from {}))", self.0)
    }

    /// Runs the write. The planner takes the places for a handful, and would read the batch again for each.
    pub fn writing<T>(self, session: &Session, write: impl FnOnce() -> Result<T>) -> Result<T> {
        session.without_nested_loops(write).inspect(|_| session.defer(format!("drop table {}", self.0)))
    }
}

/// Whether `= any` looks a value of this type up in a hash table, rather than trying each in turn.
fn is_hashed(data_type: &str) -> bool {
    widen::is_number_or_time(data_type) || widen::is_text(data_type) || data_type == "uuid"
}
