//! Rebuilds a small table by replacing its rows.
//!
//! For such a table, making a new one and moving the views on it costs far more than the query. This way
//! also locks no reader out, and a transaction that began earlier keeps seeing the old rows.

use std::sync::LazyLock;

use regex::Regex;
use tidemark_diagnostic::Result;
use tidemark_warehouse::swap::scratch_name;
use tidemark_warehouse::{Isolation, RelationKind, args};

use super::existing;
use crate::Job;

/// Replaced rows take room until a vacuum; past this size a new table is made.
const MOST_BYTES: i64 = 256 * 1024;
/// PostgreSQL's `parallel_setup_cost`. A dearer query may run in parallel, which an insert would forbid.
const MOST_COST: f64 = 1000.0;

const IS_SMALL_AND_ALIKE: &str = "
    select pg_relation_size(to_regclass($1)) <= $3
       and array(select (attname, atttypid, atttypmod, attcollation)::text from pg_attribute
                 where attrelid = to_regclass($1) and attnum > 0 order by attnum)
         = array(select (attname, atttypid, atttypmod, attcollation)::text from pg_attribute
                 where attrelid = to_regclass($2) and attnum > 0 order by attnum)";

/// The number of rows, or `None` when the table has to be replaced instead.
pub(super) fn attempt(job: &Job<'_>, sql: &str) -> Result<Option<u64>> {
    // New rows fill the gaps that old ones left, so they would not lie in the order asked for.
    static ORDERED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?i-u)order\s+by").ok());
    let is_ordered = ORDERED.as_ref().is_none_or(|ordered| ordered.is_match(sql));
    if is_ordered || job.session.has_citus()? || !existing::is_bare(job, RelationKind::Table)? {
        return Ok(None);
    }
    // Whatever is wrong with the query will be reported when the table is replaced.
    if !job.session.rehearse(Isolation::ReadCommitted, || is_cheap_and_alike(job, sql)).unwrap_or(false) {
        return Ok(None);
    }
    let target = job.relation();
    let refill = format!(
        "with tidemark_replaced as (delete from {target}) insert into {target} select * from (\n{sql}\n) as model"
    );
    job.session.execute(&refill).map(Some)
}

fn is_cheap_and_alike(job: &Job<'_>, sql: &str) -> Result<bool> {
    let target = job.relation();
    let probe = scratch_name(&target, "shape");
    let plan = job.session.query(&format!(
        "lock {target} in row exclusive mode nowait; create view {probe} as (\n{sql}\n); explain table {probe}"
    ))?;
    if plan.text(0, 0).and_then(total_cost).is_none_or(|cost| cost >= MOST_COST) {
        return Ok(false);
    }
    let arguments = args![target.to_string(), probe.to_string(), MOST_BYTES];
    job.session.fetch_one(IS_SMALL_AND_ALIKE, arguments).map(|(is_alike,)| is_alike)
}

/// From a line such as `Seq Scan on a  (cost=0.00..35.50 rows=2550 width=4)`.
fn total_cost(line: &str) -> Option<f64> {
    line.rsplit_once("..")?.1.split(' ').next()?.parse().ok()
}
