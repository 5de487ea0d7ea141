//! How far each schedule has been handled, which lets several servers fire it once.

use chrono::{DateTime, Utc};
use tidemark_diagnostic::Result;
use tidemark_warehouse::args;

use crate::Store;
use crate::runs::{NewRun, Scope};

/// A schedule whose timing is edited starts afresh, rather than catching up on times it never had.
#[derive(Clone, Copy)]
pub struct ScheduleKey<'a> {
    pub scope: &'a Scope,
    pub name: &'a str,
    pub timing: &'a str,
}

impl Store {
    /// The moment up to which firings are handled, which for a new schedule is now, and the database's
    /// time, by which all servers go.
    pub fn schedule_clock(&self, key: ScheduleKey) -> Result<(DateTime<Utc>, DateTime<Utc>)> {
        const CLOCK: &str = "
            with known as (
                select handled_until from tidemark.schedule_marks where (scope, name, timing) = ($1, $2, $3)
            ), added as (
                insert into tidemark.schedule_marks select $1, $2, $3, now() where not exists (table known)
                on conflict do nothing
            )
            select coalesce((table known), now()), now()";
        self.session.fetch_one(CLOCK, args![key.scope.key(), key.name, key.timing])
    }

    /// Handles the firing at `due` unless another server has. It is passed over when there is no `run`,
    /// or the firing before it is unfinished. Returns the id of the run that this call queued.
    pub fn fire_schedule(
        &self,
        key: ScheduleKey,
        due: DateTime<Utc>,
        run: Option<&NewRun>,
    ) -> Result<Option<i64>> {
        const MARK: &str = "update tidemark.schedule_marks set handled_until = $4
                            where (scope, name, timing) = ($1, $2, $3) and handled_until < $4";
        const PASS_OVER: &str = "update tidemark.schedule_marks set passed_over_at = $4 where (scope, name, timing) = ($1, $2, $3)";
        let args = || args![key.scope.key(), key.name, key.timing, due];
        self.session.transaction(|| {
            if self.session.execute_with(MARK, args())? == 0 {
                return Ok(None);
            }
            if let Some((id, true)) = run.map(|run| self.enqueue(run)).transpose()? {
                return Ok(Some(id));
            }
            self.session.execute_with(PASS_OVER, args()).map(|_| None)
        })
    }

    pub fn schedule_passed_over_at(&self, scope: &Scope, name: &str) -> Result<Option<DateTime<Utc>>> {
        const LAST: &str =
            "select max(passed_over_at) from tidemark.schedule_marks where scope = $1 and name = $2";
        Ok(self.session.fetch_one::<(Option<DateTime<Utc>>,)>(LAST, args![scope.key(), name])?.0)
    }
}
