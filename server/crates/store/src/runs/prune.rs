//! Forgets old runs. Seed versions, snapshot data and each node's latest result are never touched.

use tidemark_diagnostic::Result;
use tidemark_warehouse::args;

use super::Scope;
use crate::Store;

/// A run is removed once it is older than `days` and also not among the newest `runs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub days: u16,
    pub runs: u32,
}

impl Store {
    /// Removes a bounded number of runs, so that no call takes long, and returns how many.
    pub fn prune_history(&self, scope: &Scope, keep: Retention) -> Result<i64> {
        const PRUNE: &str = "
            with old as (
                delete from tidemark.runs where id in (
                    select id from (select id, finished_at from tidemark.runs where scope = $1
                                    order by id desc offset $3) beyond_newest
                    where finished_at < now() - make_interval(days => $2) limit 100)
                returning id
            ), nodes as (
                delete from tidemark.run_nodes where run_id = any (array(select id from old))
            ), log as (
                delete from tidemark.run_log where run_id = any (array(select id from old))
            ), alerts as (
                delete from tidemark.alerts
                where scope = $1 and next_attempt_at is null and created_at < now() - make_interval(days => $2)
            )
            select count(*) from old";
        let args = args![scope.key(), i32::from(keep.days), i64::from(keep.runs)];
        Ok(self.session.fetch_one::<(i64,)>(PRUNE, args)?.0)
    }
}
