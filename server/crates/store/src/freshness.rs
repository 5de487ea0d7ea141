//! The history of freshness checks.

use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_report::freshness::Check;
use tidemark_warehouse::args;

use crate::Store;

impl Store {
    /// Also forgets these sources' checks of more than 90 days ago.
    pub fn add_freshness_checks(&self, target: &str, checks: &[Check]) -> Result<()> {
        let sql = "
            with fresh as (select * from jsonb_populate_recordset(null::tidemark.freshness_checks, $2)),
            forgotten as (
                delete from tidemark.freshness_checks
                where target = $1 and unique_id in (select unique_id from fresh)
                  and checked_at < now() - interval '90 days')
            insert into tidemark.freshness_checks
            select $1, unique_id, checked_at, status, loaded_at, disbelieved, error from fresh
            on conflict do nothing";
        self.session().execute_with(sql, args![target, Json(checks)]).map(drop)
    }

    /// The latest `each` checks of every source, oldest first.
    pub fn freshness_checks(&self, target: &str, unique_ids: &[&str], each: i64) -> Result<Vec<Check>> {
        let sql = "
            select latest.* from unnest($2::text[]) as source (unique_id), lateral (
                select * from tidemark.freshness_checks c where c.target = $1 and c.unique_id = source.unique_id
                order by checked_at desc limit $3) as latest
            order by checked_at";
        self.read(sql, args![target, unique_ids, each])
    }
}
