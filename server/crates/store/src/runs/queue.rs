//! Runs that wait for a server, and the changes of a run's state.

use std::time::Duration;

use serde::Deserialize;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::runs::RunState;
use tidemark_warehouse::args;

use super::text::{clean_diagnostic, in_any_encoding, to_json};
use super::{NewRun, Scope};
use crate::Store;

/// A run that this server has taken from the queue, and must record.
#[derive(Clone, Debug, Deserialize)]
pub struct ClaimedRun {
    pub id: i64,
    pub command: String,
    pub author: String,
    pub retry_of: Option<i64>,
}

impl Store {
    /// Queues a run. If the same one is still unfinished, returns that one's id and `false` instead.
    pub fn enqueue(&self, run: &NewRun) -> Result<(i64, bool)> {
        let key = match (&run.schedule, run.retry_of) {
            (Some(schedule), _) => format!("schedule {schedule}"),
            (None, Some(original)) => format!("retry {original}"),
            (None, None) => format!("command {}", run.command),
        };
        self.insert_run(run, &key, None)
    }

    /// The run is queued, unless it has been `running_for` some time.
    pub(super) fn insert_run(
        &self,
        run: &NewRun,
        key: &str,
        running_for: Option<Duration>,
    ) -> Result<(i64, bool)> {
        // The idle update makes the statement return the row that it ran into, whose `xmax` is then set.
        const INSERT: &str = "
            insert into tidemark.runs (scope, project, target, command, author, origin, schedule,
                                       next_commands, retry_of, queue_key, state, started_at, heartbeat_at)
            select $1, $2, $3, $4, $5, $6, $7, $8, $9, md5($10),
                   case when $11::float8 is null then 'queued' else 'running' end,
                   now() - make_interval(secs => $11), now()
            on conflict (scope, queue_key) where state in ('queued', 'running')
            do update set queue_key = excluded.queue_key
            returning id, xmax = 0";
        let NewRun { scope, command, author, origin, schedule, next_commands, retry_of } = run;
        let args = args![scope.key(), scope.project(), scope.target(), command, author, origin.as_str()];
        let args = args.bind(schedule).bind(next_commands).bind(retry_of).bind(key);
        self.session.fetch_one(INSERT, args.bind(running_for.map(|time| time.as_secs_f64())))
    }

    /// Takes the run that has waited longest, which no other server can then take.
    pub fn claim_run(&self, scope: &Scope) -> Result<Option<ClaimedRun>> {
        const CLAIM: &str = "
            update tidemark.runs
            set state = 'running', started_at = now(), heartbeat_at = now(), heartbeat_pid = pg_backend_pid()
            where id = (select id from tidemark.runs where scope = $1 and state = 'queued'
                        order by id limit 1 for update skip locked)
            returning id, command, author, retry_of";
        Ok(self.read(CLAIM, args![scope.key()])?.pop())
    }

    /// Ends a queued run, or asks a running one to stop. False if it had already ended.
    pub fn cancel_run(&self, scope: &Scope, id: i64, author: &str) -> Result<bool> {
        const CANCEL: &str = "
            update tidemark.runs
            set cancelled_by = coalesce(cancelled_by, $3),
                state = case state when 'queued' then 'cancelled' else state end,
                finished_at = case state when 'queued' then now() end
            where project = $1 and id = $2 and state in ('queued', 'running')";
        Ok(self.session.execute_with(CANCEL, args![scope.project(), id, author])? > 0)
    }

    /// Marks the runs whose process has died: silent for seconds with its connection gone, or for minutes.
    /// Just after PostgreSQL starts, living processes get time to reconnect.
    pub fn mark_interrupted_runs(&self) -> Result<u64> {
        self.session.execute(
            "update tidemark.runs
             set state = 'interrupted', finished_at = heartbeat_at, activity = null
             where state = 'running'
               and greatest(heartbeat_at, pg_postmaster_start_time()) < now() - case
                   when heartbeat_pid in (select pid from pg_stat_activity) then interval '2 minutes'
                   else interval '5 seconds' end",
        )
    }

    /// A schedule's next command is queued by the same statement, so no other firing can come between.
    pub(super) fn end_run(&self, id: i64, state: RunState, error: Option<&Diagnostic>) -> Result<()> {
        const END: &str = "
            with ended as (
                update tidemark.runs run
                set state = case when $2 <> 'succeeded' and run.cancelled_by is not null then 'cancelled' else $2 end,
                    finished_at = now(), activity = null, error = $3::json, reviewed_for_alerts = false
                from (select state, set_config('synchronous_commit', 'off', true)
                      from tidemark.runs where id = $1) before
                where run.id = $1
                returning run.*, before.state as state_before
            )
            insert into tidemark.runs (scope, project, target, command, author, origin, schedule,
                                       next_commands, queue_key, state)
            select scope, project, target, next_commands[1], author, origin, schedule,
                   next_commands[2:], queue_key, 'queued'
            from ended
            where state = 'succeeded' and state_before = 'running' and cancelled_by is null and next_commands <> '{}'";
        let error = error.map(|error| to_json(&clean_diagnostic(error.clone()))).transpose()?;
        in_any_encoding(|fit| {
            self.session.execute_with(END, args![id, state.as_str(), error.as_deref().map(fit)])
        })
        .map(drop)
    }
}
