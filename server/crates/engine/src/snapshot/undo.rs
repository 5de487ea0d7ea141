//! The last run that wrote: its rows, and taking it back.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::snapshot::{Changes, Slice, Summary};
use tidemark_store::Store;
use tidemark_store::snapshots::{Undo, UndoableRun};
use tidemark_warehouse::{Ident, Isolation, sqlstate};

use super::rows::{self, cells};
use super::table::Table;
use crate::{Job, Stages};

fn last_run(job: &Job<'_>, expected: Option<i64>) -> Result<(Store, UndoableRun)> {
    let store = Store::open_existing(&job.session)?;
    let run = store.as_ref().map(|store| store.undoable_snapshot_run(&job.relation())).transpose()?.flatten();
    match store.zip(run) {
        Some((_, run)) if expected.is_some_and(|id| id != run.id) => {
            Err(Diagnostic::new("another run has written to the snapshot since").hint("reload the page"))
        }
        Some(found) => Ok(found),
        None => Err(Diagnostic::new(format!("`{}` has no run to undo", job.node.name))
            .note("only the last run that wrote something can be undone, and only once")),
    }
}

/// The rows that the last run to write anything opened and closed.
pub fn last_changes(job: &Job<'_>, slice: Slice) -> Result<Changes> {
    let table = Table::require(job)?;
    let (_, run) = last_run(job, None)?;
    let (versions, id) = (table.versions("true"), &table.settings.meta.id);
    let (before, after) = (cells("closed", table.values()), cells("opened", table.values()));
    let changes = if run.undo.created_table {
        format!(
            "select {}, 'new'::text as tidemark_change, null::text as tidemark_before, {after} as tidemark_after
             from {versions} as opened",
            table.settings.keys_of("opened")
        )
    } else {
        let keys = table
            .settings
            .keys
            .iter()
            .map(|key| format!("coalesce(opened.{0}, closed.{0}) as {0}", key.name));
        let journal = Store::snapshot_changes(run.id);
        format!(
            "with touched as materialized (
                 select * from {versions} as history
                 where {id} in (select unnest(array[opened_id, closed_id]) from {journal} as run))
             select {}, run.change as tidemark_change, {before} as tidemark_before, {after} as tidemark_after
             from {journal} as run
             left join touched as opened on opened.{id} = run.opened_id
             left join touched as closed on closed.{id} = run.closed_id",
            keys.format(", "),
        )
    };
    job.session.rehearse(Isolation::ReadCommitted, || {
        job.session.allow_large_queries();
        let columns = rows::names(table.values());
        table.session.by_hashing(|| rows::read(&table, &changes, columns, run.summary.counts, slice))
    })
}

/// Puts the table back as it was before the last run that wrote to it, and returns what that run did.
/// With `expected`, only if that is the run.
pub fn undo(job: &Job<'_>, expected: Option<i64>) -> Result<Summary> {
    job.write_with(Stages::BARE, || {
        let table = Table::require(job)?;
        let (store, run) = last_run(job, expected)?;
        table.keep_writers_out()?;
        if table.token()? != run.undo.fingerprint {
            return Err(Diagnostic::new(format!(
                "{} has changed since its last run",
                table.relation.label()
            ))
            .note("undoing the run could lose what was written afterwards, so nothing was done"));
        }
        if run.undo.created_table {
            remove(job, &table)?;
        } else {
            job.session.allow_large_queries();
            table.session.by_hashing(|| restore_versions(&table, run.id))?;
            restore_columns(job, &table, &run.undo)?;
        }
        store.mark_snapshot_undone(&table.relation, run.id)?;
        Ok(run.summary)
    })
}

/// A table that views have been built on is emptied instead.
fn remove(job: &Job<'_>, table: &Table) -> Result<()> {
    match job.swap()?.drop(&table.relation) {
        Err(error) if error.has_code(sqlstate::DEPENDENT_OBJECTS_EXIST) => {
            table.session.batch(&format!("delete from {}", table.relation)).map(drop)
        }
        dropped => dropped,
    }
}

fn restore_versions(table: &Table, run: i64) -> Result<()> {
    let (relation, meta, journal) = (&table.relation, &table.settings.meta, Store::snapshot_changes(run));
    let (id, to, to_type) = (&meta.id, &meta.valid_to, table.type_of(&meta.valid_to));
    // A table that is copied to every node can only be changed from another such table.
    let dialect = table.layout.dialect();
    let copy = (!dialect.stages_in_temporary_tables() && dialect.join_column().is_none())
        .then(|| table.layout.stage(&table.session, relation, &journal, &[]))
        .transpose()?;
    let journal = copy.as_ref().map_or(journal, |copy| copy.relation.to_string());
    let sql = format!(
        "delete from {relation} where {id} in (select opened_id from {journal} as run);
         update {relation} as history set {to} = run.was
         from (select distinct closed_id, valid_to_before::{to_type} as was, valid_to_after::{to_type} as became
               from {journal} as run) as run
         where coalesce(history.{id}, '') = run.closed_id and history.{to} is not distinct from run.became"
    );
    table.session.batch(&sql)?;
    if let Some(copy) = copy {
        copy.discard(&table.session);
    }
    Ok(())
}

fn restore_columns(job: &Job<'_>, table: &Table, undo: &Undo) -> Result<()> {
    let swap = job.swap()?;
    let narrowed = undo.widened_columns.iter().filter_map(|(name, former_type)| {
        Some((table.columns.iter().find(|column| column.name.as_str() == name)?, former_type.clone()))
    });
    swap.retype(&table.relation, &narrowed.collect_vec())?;
    let added = undo.added_columns.iter().map(Ident::new).collect_vec();
    if added.is_empty() {
        return Ok(());
    }
    swap.alter(&table.relation, &added, &added.iter().map(|name| format!("drop column {name}")).join(", "))
}
