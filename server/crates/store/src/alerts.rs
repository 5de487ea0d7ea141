//! Which subjects are in trouble, and the alerts that wait to be delivered.

use std::time::Duration;

use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_report::runs::RunSummary;
use tidemark_report::schedules::{Alert, Change, Delivery};
use tidemark_warehouse::args;

use crate::Store;
use crate::runs::Scope;

const DELIVERY: &str = "id, webhook, alert, attempts, next_attempt_at, delivered_at, error";

/// A run that has ended, and whether its schedule had further commands.
pub struct EndedRun {
    pub run: RunSummary,
    pub is_last_step: bool,
}

impl Store {
    /// Calls `review` once, whatever the number of servers, for each run that has ended, in that order.
    /// Runs that ended over a day ago are no news, and are passed over.
    pub fn review_ended_runs(
        &self,
        scope: &Scope,
        mut review: impl FnMut(&EndedRun) -> Result<()>,
    ) -> Result<()> {
        const TAKE: &str = "
            with taken as (
                update tidemark.runs set reviewed_for_alerts = true
                where scope = $1 and finished_at is not null and not reviewed_for_alerts
                  and (select pg_try_advisory_xact_lock(hashtext('tidemark alerts ' || $1)))
                returning id, finished_at, next_commands = '{}' as is_last_step
            )
            select id, is_last_step from taken where finished_at > now() - interval '1 day' order by finished_at";
        self.session.transaction(|| {
            for (id, is_last_step) in self.session.fetch::<(i64, bool)>(TAKE, args![scope.key()])? {
                if let Some(run) = self.run(scope, id)? {
                    review(&EndedRun { run, is_last_step })?;
                }
            }
            Ok(())
        })
    }

    /// Remembers the state of each subject, and keeps only the observations that change it.
    pub fn keep_changes(&self, scope: &Scope, observed: Vec<Change>) -> Result<Vec<Change>> {
        const UPDATE: &str = "
            with entered as (
                insert into tidemark.alert_subjects select $1, md5(unnest($2::text[])) on conflict do nothing
                returning subject
            ), recovered as (
                delete from tidemark.alert_subjects
                where scope = $1 and subject in (select md5(unnest($3::text[])))
                returning subject
            )
            select key from unnest($2::text[] || $3::text[]) key
            where md5(key) in (table entered union all table recovered)";
        let key = |change: &Change| format!("{:?} {}", change.kind, change.subject);
        let keys = |recovered: bool| -> Vec<String> {
            observed.iter().filter(|change| change.recovered == recovered).map(key).collect()
        };
        let changed = self.session.fetch::<(String,)>(UPDATE, args![scope.key(), keys(false), keys(true)])?;
        Ok(observed.into_iter().filter(|change| changed.contains(&(key(change),))).collect())
    }

    pub fn queue_alert(&self, scope: &Scope, webhook: &str, alert: &Alert) -> Result<()> {
        const QUEUE: &str = "insert into tidemark.alerts (scope, webhook, alert) values ($1, $2, $3::json)";
        self.session.execute_with(QUEUE, args![scope.key(), webhook, Json(alert)]).map(drop)
    }

    /// Takes each webhook's oldest waiting alert, if it is due, so that a recovery never overtakes its
    /// failure and at most one is sent a second. If this server dies, another takes it after `lease`.
    pub fn claim_deliveries(&self, scope: &Scope, lease: Duration) -> Result<Vec<Delivery>> {
        let claim = format!(
            "update tidemark.alerts claimed
             set attempts = attempts + 1, next_attempt_at = now() + make_interval(secs => $2)
             where next_attempt_at <= now()
               and id in (select min(id) from tidemark.alerts
                          where scope = $1 and next_attempt_at is not null group by webhook)
               and not exists (select from tidemark.alerts where scope = $1 and webhook = claimed.webhook
                                                             and delivered_at > now() - interval '1 second')
             returning {DELIVERY}"
        );
        self.read(&claim, args![scope.key(), lease.as_secs_f64()])
    }

    /// Without an `error` it was delivered; with one and no `retry_in` it is given up.
    pub fn end_delivery(&self, id: i64, error: Option<&str>, retry_in: Option<Duration>) -> Result<()> {
        const END: &str = "
            update tidemark.alerts
            set error = $2, delivered_at = case when $2 is null then now() end,
                next_attempt_at = now() + make_interval(secs => $3)
            where id = $1";
        self.session.execute_with(END, args![id, error, retry_in.map(|wait| wait.as_secs_f64())]).map(drop)
    }

    pub fn recent_deliveries(&self, scope: &Scope) -> Result<Vec<Delivery>> {
        let query =
            format!("select {DELIVERY} from tidemark.alerts where scope = $1 order by id desc limit 30");
        self.read(&query, args![scope.key()])
    }
}
