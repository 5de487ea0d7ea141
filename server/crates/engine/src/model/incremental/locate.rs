//! Finds a batch's stored rows before the statement that writes them.
//!
//! PostgreSQL runs a `merge` or a `delete` on one core, and without an index most of that is a scan. A
//! `select` makes the same scan on several, and the write then goes straight to the rows' places.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::dialect::Batch;
use tidemark_warehouse::{Column, Relation, Session, args, literal, widen};

use super::matching::{Matching, STORED};
use super::resent::Resent;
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
    where oid = to_regclass($1) and relkind = 'r' and not (relhassubclass or relhastriggers or relhasrules)
      and current_setting('max_parallel_workers_per_gather') <> '0'
      and not exists (select from pg_attribute join pg_collation c on c.oid = attcollation
                      where attrelid in (to_regclass($1), to_regclass($2)) and not collisdeterministic)";

/// The places of every stored row that the batch can match, and perhaps of others.
pub(super) struct Located {
    places: Relation,
    /// How many rows were taken out of the batch, since they are stored just as it had them.
    resent: u64,
}

impl Located {
    /// `None` where that would save nothing. `matches` is the condition that a stored row is one of the batch's.
    pub fn find(
        session: &Session,
        table: &Relation,
        batch: &Batch,
        columns: &[Column],
        matching: &Matching<'_>,
        matches: &str,
    ) -> Result<Option<Self>> {
        let mut key = matching.filled_columns(columns);
        key.retain(|column| is_hashed(&column.data_type));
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
            let resent = matching
                .plain_key(columns)
                .map_or(Ok(None), |key| Resent::of(session, table, batch, &key))?;
            let places = scan(session, table, &batch.relation, &key, resent.as_ref(), most)?;
            let is_direct = plan(&is_among(&places))?.steps.iter().any(|step| step == "Tid Scan");
            if !is_direct
                || session.query(&format!("select count(*) from {places}"))?.parse::<u64>(0, 0)? >= most
            {
                return Err(Diagnostic::new("the usual plan is better"));
            }
            let twins = format!("array(select twin from {places} where twin is not null)");
            let resent =
                session.execute(&format!("delete from {} where ctid = any({twins})", batch.relation))?;
            Ok(Some(Self { places, resent }))
        };
        // Failing gives the lock back, and leaves the work to the usual statement.
        Ok(session.attempt(attempt).unwrap_or_default())
    }

    pub fn condition(&self) -> String {
        is_among(&self.places)
    }

    /// Runs the write, and counts the resent rows as written, as dbt would. The planner takes the places
    /// for a handful, and would read the batch again for each.
    pub fn writing(self, session: &Session, write: impl FnOnce() -> Result<u64>) -> Result<u64> {
        let written = session.without_nested_loops(write)?;
        session.defer(format!("drop table {}", self.places));
        Ok(written + self.resent)
    }
}

/// Makes a table of the `place` of at most `most` stored rows, and of each one's `twin` in the batch.
fn scan(
    session: &Session,
    table: &Relation,
    batch: &Relation,
    key: &[&Column],
    resent: Option<&Resent>,
    most: u64,
) -> Result<Relation> {
    let places = Relation::temporary(format!("tidemark_{}", uuid::Uuid::new_v4().simple()));
    let filter =
        key.iter().zip(1..).map(|(column, at)| format!("{} = any(${at})", column.name)).join(" and ");
    let found = |list: &str| format!("select {list} from {table} where {filter} limit {most}");
    let query = match resent {
        Some(resent) => resent.pairs(&found("ctid as tidemark_place, *"), batch),
        None => found("ctid as place, null::tid as twin"),
    };
    let create = format!("create temporary table {} on commit drop as {query}", places.name);
    // Other processes cannot read a temporary table, but they can be handed its keys.
    let distinct = if resent.is_some() && key.len() == 1 { "" } else { "distinct" };
    let keys = key.iter().map(|column| format!("array(select {distinct} {} from {batch})", column.name));
    let body = format!("begin execute {} using {}; end", literal(&create), keys.format(", "));
    // Another writer would move a row from its place. Readers are not held up.
    let sql = format!("lock {table} in share row exclusive mode nowait; do {}", literal(&body));
    session.by_hashing(|| session.batch(&sql))?;
    Ok(places)
}

fn is_among(places: &Relation) -> String {
    format!("{STORED}.ctid = any(array(select place from {places} where twin is null))")
}

/// Whether `= any` looks a value of this type up in a hash table, rather than trying each in turn.
fn is_hashed(data_type: &str) -> bool {
    widen::is_number_or_time(data_type) || widen::is_text(data_type) || data_type == "uuid"
}
