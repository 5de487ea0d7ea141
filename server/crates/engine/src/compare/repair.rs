//! Rewrites the keys that differ, and undoes that.

use chrono::Utc;
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::compare::{Repair, RepairPlan, Scope};
use tidemark_report::run::Level;
use tidemark_store::Store;
use tidemark_store::compare::{KeptRepair, RepairRows};
use tidemark_warehouse::{Isolation, Relation};

use super::differences::with_differing;
use super::examine::{Examined, Purpose, examine, examine_subject, temporary};
use super::rewrite::{Identity, Rewrite, is_among, key_list};
use super::subject::Subject;
use super::values::{Kind, Side};
use super::{RepairRequest, in_one_view};
use crate::Job;
use crate::model::incremental::Incremental;

pub(super) fn repair(job: &Job, scope: &Scope, request: &RepairRequest) -> Result<RepairPlan> {
    let store = job.store();
    under_lock(job, || {
        let mut found =
            examine(job, scope, Purpose { threads: job.project().target().threads, stages: true })?;
        let comparison = &found.comparison;
        if request.expected_fingerprint.as_ref().is_some_and(|previewed| *previewed != comparison.fingerprint)
        {
            return Err(Diagnostic::new("the drift is no longer what was previewed, so nothing was changed")
                .hint("compare again, and check the new preview"));
        }
        let mut plan = RepairPlan::of(comparison, request.delete_extra);
        if plan.writes() == 0 {
            return Ok(plan);
        }
        let mut keys = keys_to_write(job, &found, request.delete_extra)?;
        if may_have_moved(job, &found, &keys)? {
            found = without_scope(job, &found, &keys)?;
            keys = keys_to_write(job, &found, request.delete_extra)?;
            plan = RepairPlan { keep: plan.keep, ..RepairPlan::of(&found.comparison, request.delete_extra) };
        }
        job.progress("repairing", None);
        let (identity, replaced, written) = write(job, &found.subject, &keys)?;
        match &store {
            Some(store) => {
                let table = &found.subject.table;
                store.begin_repair(table, &Repair { repaired_at: Utc::now(), plan }, &identity)?;
                store.keep_repair_rows(table, RepairRows::Replaced, &replaced)?;
                store.keep_repair_rows(table, RepairRows::Written, &written)?;
            }
            None => job
                .log(Level::Warn, "this repair cannot be undone: the role may not use the schema `tidemark`"),
        }
        if !job.node.config.post_hooks().is_empty() {
            let name = job.node.label();
            job.log(
                Level::Warn,
                &format!("a repair runs no post-hooks; if those of {name} change its rows, run it now"),
            );
        }
        Ok(plan)
    })
}

/// One transaction with one view of the database, taken after every other writer of the table has ended.
///
/// A repeatable-read transaction would take its view on asking for the model's lock, before it has the
/// lock. So a second session holds that.
fn under_lock<T>(job: &Job, work: impl Fn() -> Result<T>) -> Result<T> {
    let (holder, table) = (job.session.warehouse().session(), job.relation());
    holder.transaction(|| {
        holder.lock(&table);
        holder.batch("set local idle_in_transaction_session_timeout = 0")?;
        in_one_view(job, |check| {
            job.session.transaction_with(Isolation::RepeatableRead, || {
                job.session.batch(&format!("lock table only {table} in share row exclusive mode"))?;
                check(work())
            })
        })
    })
}

/// A table of the keys that [`RepairPlan::of`] counts, each with whether its number of rows differs.
fn keys_to_write(job: &Job, found: &Examined, delete_extra: bool) -> Result<Relation> {
    let subject = &found.subject;
    let parts = subject
        .key_columns()
        .enumerate()
        .map(|(at, column)| column.kind.convert(&format!("key[{}]", at + 1), Kind::Text));
    let query = format!(
        "{} select {}, key_stored <> key_expected as is_uneven from differing
         where is_first and (class <> 'extra' or {delete_extra}) and (not pending or {})",
        with_differing(subject, &found.suspects),
        key_list(&parts.collect_vec()),
        subject.scope.is_whole(),
    );
    temporary(&job.session, &query)
}

/// A row that is missing from a window, or extra in it, may only have crossed its edge.
fn may_have_moved(job: &Job, found: &Examined, keys: &Relation) -> Result<bool> {
    let subject = &found.subject;
    let is_dated_by_key = subject
        .key_columns()
        .any(|column| subject.time_column.as_ref().is_some_and(|time| time.as_str() == column.name));
    if subject.scope.is_whole() || subject.is_keyless() || (is_dated_by_key && subject.scope.filter.is_none())
    {
        return Ok(false);
    }
    Ok(job.session.query(&format!("select exists (select from {keys} where is_uneven)"))?.is_true(0, 0))
}

/// Compares `keys` wherever in the table they are, so that writing them can neither double nor lose a row.
fn without_scope(job: &Job, found: &Examined, keys: &Relation) -> Result<Examined> {
    let left_out = found.subject.left_out.iter().map(|column| column.name.clone()).collect_vec();
    let mut whole = Subject::of(job, &Scope::default(), &left_out)?;
    whole.narrowing =
        Some([Side::Stored, Side::Expected].map(|side| is_among(&key_of(&whole, side), &keys.to_string())));
    // Other sessions could not see the table of keys.
    examine_subject(job, whole, Purpose { threads: 1, stages: true })
}

fn key_of(subject: &Subject, side: Side) -> Vec<String> {
    subject.key_columns().map(|column| column.value(side)).collect()
}

/// Returns the rows that the keys had and now have.
fn write(job: &Job, subject: &Subject, keys: &Relation) -> Result<(Identity, Relation, Relation)> {
    let identity = Identity { key: key_of(subject, Side::Stored), condition: subject.scope_condition() };
    let rewrite = Rewrite { job, identity: &identity, keys };
    let is_wanted = is_among(&key_of(subject, Side::Expected), &keys.to_string());
    let incoming = rewrite.fitted(&temporary(&job.session, &subject.select_built("*", &[&is_wanted]))?)?;
    let (replaced, incremental) = (rewrite.current()?, Incremental::of(job.node));
    rewrite.apply(&replaced, &incoming, &|name| !incremental.key.is_empty() && !incremental.updates(name))?;
    let written = rewrite.current()?;
    Ok((identity, replaced, written))
}

/// Puts back the rows that the last repair replaced, unless they have been written to since.
/// `None` when there is no such repair.
pub(super) fn undo(job: &Job) -> Result<Option<Repair>> {
    let (session, table) = (&job.session, job.relation());
    let Some(store) = Store::open_existing(session)? else { return Ok(None) };
    if store.last_repair::<Identity>(&table)?.is_none() {
        return Ok(None);
    }
    under_lock(job, || {
        let Some(KeptRepair::<Identity> { repair, key: identity, fits }) = store.last_repair(&table)? else {
            return Ok(None);
        };
        if !fits {
            return Err(Diagnostic::new(
                "the table has been rebuilt or altered since its repair, so that cannot be undone",
            ));
        }
        let [replaced, written] = [RepairRows::Replaced, RepairRows::Written]
            .map(|rows| temporary(session, &Store::repair_rows_query(&table, rows)));
        let (replaced, written, list) = (replaced?, written?, key_list(&identity.key));
        let keys =
            temporary(session, &format!("select {list} from {replaced} union select {list} from {written}"))?;
        let rewrite = Rewrite { job, identity: &identity, keys: &keys };
        let current = rewrite.current()?;
        let sql = format!(
            "select count(*) from (
                 select from (select (now.*)::text as record, 1 as sign from {current} as now
                              union all select (was.*)::text, -1 from {written} as was) as records
                 group by record having sum(sign) <> 0) as changed"
        );
        if session.query(&sql)?.parse::<u64>(0, 0)? > 0 {
            return Err(Diagnostic::new(
                "rows that the repair wrote have changed since, and undoing it would lose those changes",
            )
            .hint("nothing was changed; the replaced rows are still in tidemark.repair_rows"));
        }
        rewrite.apply(&current, &replaced, &|_| false)?;
        store.forget_repair(&table)?;
        Ok(Some(repair))
    })
}
