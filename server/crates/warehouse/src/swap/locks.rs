//! Exclusive locks that readers do not queue behind.

use std::time::{Duration, Instant};

use itertools::Itertools;
use sqlx::postgres::types::Oid;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Swap;
use crate::{Relation, args, sqlstate};

const FIRST_WAIT: Duration = Duration::from_millis(50);
/// Under PostgreSQL's `deadlock_timeout`, so that a swap gives way before a reader is chosen as victim.
pub(super) const LONGEST_WAIT: Duration = Duration::from_millis(400);
const QUIET_FOR: Duration = Duration::from_secs(2);
/// The first half of the advisory keys whose second half is a relation's oid.
const LOCK_SPACE: i32 = 0x746d_7377;

const BLOCKERS: &str = "
    select format('connection %s (user %s, application %L, %s, in its transaction for %s s) holds a lock on %s',
                  l.pid, coalesce(a.usename, 'unknown'), coalesce(a.application_name, ''),
                  coalesce(a.state, 'state hidden'),
                  coalesce(round(extract(epoch from clock_timestamp() - a.xact_start))::text, '?'),
                  string_agg(distinct l.relation::regclass::text, ', '))
    from pg_locks l left join pg_stat_activity a using (pid)
    where l.granted and l.pid <> pg_backend_pid()
      and l.database = (select oid from pg_database where datname = current_database())
      and (l.relation = to_regclass($1) or l.relation = any($2)
           or l.relation in (select inhrelid from pg_inherits where inhparent = to_regclass($1)))
    group by l.pid, a.usename, a.application_name, a.state, a.xact_start
    order by a.xact_start limit 3";

impl Swap<'_> {
    /// Runs `work`, whose statements need an exclusive lock on `target`. Each try waits only briefly
    /// and is undone if it times out, so `work` may run several times.
    pub fn exclusively<T>(&self, target: &Relation, work: impl Fn() -> Result<T>) -> Result<T> {
        self.patiently(target, &[], work)
    }

    /// Swaps that share one of `peers` take turns, before either holds a lock that the other needs.
    pub(super) fn patiently<T>(
        &self,
        target: &Relation,
        peers: &[Oid],
        work: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        let (mut wait, mut has_warned) = (FIRST_WAIT, false);
        loop {
            match self.try_once(peers, wait, &work) {
                Err(error) if is_contention(&error) => {}
                done => return done,
            }
            if started.elapsed() >= self.deadline {
                return Err(self.gave_up(target, &self.blockers(target, peers)?));
            }
            if started.elapsed() >= QUIET_FOR && !std::mem::replace(&mut has_warned, true) {
                let blockers = self.blockers(target, peers)?.join("; ");
                (self.warn)(&format!("waiting for a lock on {}: {blockers}", target.label()));
            }
            if wait == LONGEST_WAIT {
                self.interrupt_autovacuum(target);
            }
            std::thread::sleep(wait.mul_f64(rand::random_range(0.2..1.5)));
            wait = LONGEST_WAIT.min(wait * 2);
        }
    }

    pub(super) fn try_once<T>(
        &self,
        peers: &[Oid],
        wait: Duration,
        work: impl Fn() -> Result<T>,
    ) -> Result<T> {
        self.session.transaction(|| {
            for key in peers.iter().map(|oid| oid.0.cast_signed()).sorted().dedup() {
                self.session.defer(format!("select pg_advisory_xact_lock({LOCK_SPACE}, ({key})::int)"));
            }
            self.session
                .defer("select set_config('tidemark.lock_timeout', current_setting('lock_timeout'), true)");
            self.session.defer(format!("set local lock_timeout = {}", wait.as_millis()));
            let value = work()?;
            self.session
                .defer("select set_config('lock_timeout', current_setting('tidemark.lock_timeout'), true)");
            Ok(value)
        })
    }

    /// Autovacuum yields only to a wait longer than `deadlock_timeout`. This lock mode stops no reader.
    fn interrupt_autovacuum(&self, target: &Relation) {
        let sql = format!("set local lock_timeout = '1500ms'; lock {target} in share update exclusive mode");
        // Whether it is granted or not, the next try finds out what remains in the way.
        let _ = self.session.rehearse(crate::Isolation::ReadCommitted, || self.session.batch(&sql));
    }

    fn blockers(&self, target: &Relation, peers: &[Oid]) -> Result<Vec<String>> {
        self.session.batch("select pg_stat_clear_snapshot()")?;
        let found: Vec<(String,)> = self.session.fetch(BLOCKERS, args![target.to_string(), peers])?;
        Ok(found.into_iter().map(|(blocker,)| blocker).collect())
    }

    fn gave_up(&self, target: &Relation, blockers: &[String]) -> Diagnostic {
        let seconds = self.deadline.as_secs_f64();
        let error = Diagnostic::new(format!("could not lock {} within {seconds} s", target.label()))
            .code(sqlstate::LOCK_NOT_AVAILABLE)
            .hint(
                "end the blocking transaction and run again, or wait longer with \
                 `meta: {tidemark: {lock_timeout: <seconds>}}`",
            );
        blockers.iter().fold(error, Diagnostic::note)
    }
}

pub(super) fn is_contention(error: &Diagnostic) -> bool {
    error.has_code(sqlstate::LOCK_NOT_AVAILABLE) || error.has_code(sqlstate::DEADLOCK)
}

/// Whether an error says nothing about the statement itself, so that no other way should be tried.
pub(super) fn is_interruption(error: &Diagnostic) -> bool {
    let is_operational = |code: &str| ["08", "53", "57"].iter().any(|class| code.starts_with(class));
    is_contention(error) || error.code.as_deref().is_some_and(is_operational)
}
