//! Running a snapshot, and previewing a run.

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::run::{Level, Status};
use tidemark_report::snapshot::{Concern, Counts, Finding, Preview, Slice, Summary};
use tidemark_store::Store;
use tidemark_store::snapshots::Undo;
use tidemark_warehouse::Isolation;

use super::apply;
use super::fingerprint::Fingerprint;
use super::plan::{Plan, Sides};
use super::rows::names;
use crate::model::{indexes, overrides};
use crate::{Job, Outcome};

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome> {
    if job.options().empty {
        return job.write(|| build_empty(job));
    }
    if let Some(materialization) = overrides::materialization(job) {
        return overrides::materialize(job, &materialization);
    }
    let summary = job.write(|| record(job))?;
    Ok(conclude(job, &summary))
}

/// What a run would do now. Nothing is written, and no hook runs.
pub fn preview(job: &Job<'_>, slice: Slice) -> Result<Preview> {
    job.session.rehearse(Isolation::ReadCommitted, || {
        job.session.ready_to_change(&job.relation())?;
        let mut sides = Sides::read(job)?;
        let store = Store::open_existing(&job.session).ok().flatten().filter(|_| sides.exists);
        let previous =
            store.and_then(|store| job.session.attempt(|| store.previous_snapshot_run(&job.relation())).ok());
        if !sides.exists {
            sides.imagine_table();
        }
        let plan = Plan::make(job, &mut sides, previous.flatten().as_ref(), true)?;
        Ok(Preview { changes: plan.changes(&sides.table, slice)?, summary: plan.summary })
    })
}

/// Reports a summary's findings, and fails for those that leave history unrecorded.
pub fn conclude(job: &Job<'_>, summary: &Summary) -> Outcome {
    for alteration in &summary.alterations {
        job.log(Level::Info, alteration);
    }
    for finding in summary.findings.iter().filter(|finding| finding.concern != Concern::Conflict) {
        let level = if finding.concern.is_grave() { Level::Warn } else { Level::Info };
        job.log(level, &format!("{finding}. {}", finding.concern.advice()));
    }
    let outcome =
        Outcome::success(summary.counts.to_string(), Some(summary.counts.total())).with_detail(summary);
    match summary.finding(Concern::Conflict) {
        Some(conflicts) => outcome.with_error(Status::Error, conflict_error(conflicts)),
        None => outcome,
    }
}

/// `--empty` builds what later nodes need to compile, and leaves history that exists alone.
fn build_empty(job: &Job<'_>) -> Result<Outcome> {
    let sides = Sides::read(job)?;
    if sides.exists {
        return Ok(Outcome::success("history left as it is", Some(0)));
    }
    apply::create_empty(&sides)?;
    indexes::create(job, &job.relation())?;
    Ok(Outcome::success(Counts::default().to_string(), Some(0)))
}

fn record(job: &Job<'_>) -> Result<Summary> {
    let mut sides = Sides::read(job)?;
    let relation = job.relation();
    // A role that may not use the store still takes its snapshots.
    let previous = job.store().and_then(|store| {
        Some((job.session.attempt(|| store.previous_snapshot_run(&relation)).ok()?, store))
    });
    let (previous, store) = previous.map_or((None, None), |(previous, store)| (previous, Some(store)));
    let add_run = |sides: &Sides, summary: &Summary| {
        let store = store.as_ref()?;
        let add = || store.add_snapshot_run(&relation, sides.at, summary, sides.table.open_marker.as_deref());
        Some((store, job.session.attempt(add).ok()?))
    };

    let created = if sides.exists { None } else { apply::create(job, &sides)? };
    let (summary, journal, has_written, fingerprint) = if let Some(new) = created {
        let summary = Summary { counts: Counts { new, ..Counts::default() }, ..Summary::default() };
        let journal = add_run(&sides, &summary);
        (summary, journal, true, None)
    } else {
        let previous = previous.filter(|_| sides.exists);
        let plan = Plan::make(job, &mut sides, previous.as_ref(), false)?;
        refuse_mass_deletion(job, &plan.summary)?;
        job.progress("writing", Some((3, 3)));
        sides.reshape.apply(job, &sides.table.settings)?;
        sides.table.rows = relation.to_string();
        let journal = add_run(&sides, &plan.summary);
        let write = || apply::write(&sides.table, &plan, journal.filter(|_| sides.exists));
        let (has_written, fingerprint) =
            Fingerprint::while_writing(&sides.table, &plan, || sides.table.session.favouring_indexes(write))?;
        let has_written = has_written || !sides.exists || !sides.reshape.is_empty();
        (plan.discard(&sides.table), journal, has_written, fingerprint)
    };
    if !sides.exists {
        indexes::create(job, &job.relation())?;
    }
    if has_written {
        finish(&sides, journal, fingerprint)?;
    }
    Ok(summary)
}

fn finish(sides: &Sides, journal: Option<(&Store, i64)>, fingerprint: Option<Fingerprint>) -> Result<()> {
    let table = &sides.table;
    let fingerprint = fingerprint.map_or_else(|| Fingerprint::read(&table.session, &table.relation), Ok)?;
    apply::index_keys(table, fingerprint.versions)?;
    let Some((store, run)) = journal else { return Ok(()) };
    if !sides.exists {
        store.save_snapshot_check(&table.relation, &[])?;
    }
    let widened = sides.reshape.widened.iter();
    let undo = Undo {
        fingerprint: fingerprint.token(table)?,
        created_table: !sides.exists,
        added_columns: names(&sides.reshape.added),
        widened_columns: widened
            .map(|(old, _)| (old.name.as_str().to_owned(), old.data_type.clone()))
            .collect(),
    };
    store.keep_snapshot_undo(&table.relation, run, &undo)
}

fn refuse_mass_deletion(job: &Job<'_>, summary: &Summary) -> Result<()> {
    let setting = job.node.config.tidemark("allow_mass_delete").and_then(serde_json::Value::as_bool);
    match summary.finding(Concern::MassDeletion) {
        Some(Finding { keys, .. }) if !job.options().allow_mass_delete && setting != Some(true) => {
            Err(Diagnostic::new(format!(
                "this run would close {keys} keys as deleted, over half of those open"
            ))
            .note("nothing was written: an emptied source is usually a failed load")
            .hint(format!(
                "if they are really gone, confirm with `tidemark snapshot --select {} --allow-mass-delete`",
                job.node.name
            )))
        }
        _ => Ok(()),
    }
}

fn conflict_error(Finding { keys, examples, .. }: &Finding) -> Diagnostic {
    let more = keys.saturating_sub(examples.len() as u64);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    let noun = if *keys == 1 { "key" } else { "keys" };
    Diagnostic::new(format!("the source has conflicting rows for the {noun} {}{more}", examples.join("; ")))
        .note("only those keys are left as they were; a run records every other key")
        .hint("remove the duplicates from the source or in the snapshot's query, or add a column to `unique_key`")
}
