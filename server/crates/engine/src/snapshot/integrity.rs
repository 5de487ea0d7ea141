//! Finds versions that break a history's invariants, as other tools may have left them.

use tidemark_diagnostic::Result;
use tidemark_report::snapshot::{Concern, Finding};
use tidemark_warehouse::Isolation;

use super::findings::{self, code};
use super::table::Table;
use crate::Job;

/// What is wrong with the history, which the store remembers. `None` until the table exists.
pub fn check(job: &Job<'_>) -> Result<Option<Vec<Finding>>> {
    let found = job.session.rehearse(Isolation::ReadCommitted, || {
        job.session.allow_large_queries();
        Table::find(job)?.map(|table| findings::collect(&table, &faults(&table))).transpose()
    })?;
    Ok(found.inspect(|findings| remember(job, findings)))
}

/// A role that may only read still gets its answer.
pub(super) fn remember(job: &Job<'_>, findings: &[Finding]) {
    if let Some(store) = job.store() {
        job.session.attempt(|| store.save_snapshot_check(&job.relation(), findings)).ok();
    }
}

/// A row for each key and each of its faults.
pub(super) fn faults(table: &Table) -> String {
    let (meta, keys, versions) = (&table.settings.meta, table.settings.key_list(), table.versions("true"));
    let (id, from, to, is_open) = (&meta.id, &meta.valid_from, &meta.valid_to, table.is_open());
    let tests = [
        (Concern::Undated, format!("{from} is null")),
        (Concern::Negative, format!("not {is_open} and {to} < {from}")),
        (Concern::FutureDated, table.clock.is_future(&from.to_string())),
        (Concern::Doubled, format!("{is_open} and bool_or({is_open}) over later")),
        (Concern::Overlapping, format!("lead({from}) over later is not null and {is_open}")),
        (Concern::Overlapping, format!("lead({from}) over later < {to}")),
    ];
    // Sorting hashes is several times quicker than grouping ids, and nearly always shows that none repeats.
    let may_repeat = format!(
        "select count(*) > count(distinct hashtextextended({id}::text, 0)) from {versions} as history"
    );
    format!(
        "select distinct {keys}, tidemark_concern from (
             select {keys}, case {tests} end as tidemark_concern from {versions} as history
             window later as (partition by {keys} order by {from}, {is_open}, {to}
                              rows between 1 following and unbounded following)
             union all
             select {keys}, {repeated} from {versions} as history
             where ({may_repeat}) and coalesce({id}, '') in (
                 select coalesce({id}, '') from {versions} as history group by {id} having count(*) > 1 or {id} is null)
         ) as faults where tidemark_concern is not null",
        tests = tests.map(|(concern, test)| format!("when {test} then {}", code(concern))).join(" "),
        repeated = code(Concern::RepeatedId),
    )
}
