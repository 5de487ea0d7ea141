//! Microbatch models: one merge for each hour, day, month or year.

mod calendar;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Batch;
use tidemark_report::run::{Level, Status};
use tidemark_template::value;
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Relation, args};

pub(crate) use self::calendar::Calendar;
use super::audit::Audit;
use super::incremental::{self, Incremental, Loader};
use super::{run_sql_header, table};
use crate::job::as_incremental;
use crate::{Job, Outcome, Rendering, Stages};

const MOST_ERRORS_SHOWN: usize = 5;

/// The batches that a run takes.
pub(crate) struct Schedule {
    pub batches: Vec<Batch>,
    /// How many of them come before the usual lookback, because earlier runs missed them.
    missed: usize,
    calendar: Calendar,
    /// Whether they are added to a table that is already there.
    continues: bool,
    /// Every batch before this moment is in that table, whole.
    complete_until: Option<DateTime<Utc>>,
}

impl Schedule {
    pub fn of(job: &Job<'_>) -> Result<Self> {
        let (calendar, now) = (Calendar::of(job.node)?, job.run.runtime().started_at);
        let continues = incremental::continues(job)?;
        let complete_until = if continues { complete_until(job, &calendar)? } else { None };
        let (start, end) = match (job.options().event_time, job.options().sample) {
            (Some(span), _) | (None, Some(span)) => span,
            (None, None) if continues => (calendar.resume_from(now, complete_until), now),
            (None, None) => (calendar.begin, now),
        };
        let batches = calendar.batches(start, end)?;
        let catches_up = continues && job.options().event_time.or(job.options().sample).is_none();
        let usual = calendar.resume_from(now, None);
        let missed = batches.iter().filter(|batch| catches_up && batch.start < usual).count();
        Ok(Self { batches, missed, calendar, continues, complete_until })
    }
}

/// For a table that something else built, its newest row shows how far it got.
fn complete_until(job: &Job<'_>, calendar: &Calendar) -> Result<Option<DateTime<Utc>>> {
    let target = job.relation();
    let built = job.store().map(|store| store.built(&target)).transpose()?.flatten();
    if let Some(until) = built.and_then(|built| built.batches_complete_until) {
        return Ok(Some(until));
    }
    let column = job.node.event_time().unwrap_or_default();
    let sql = format!("select max({column})::timestamptz from {target} where {column} between $1 and now()");
    // The model need not select its `event_time`, and then there is nothing to go by.
    let newest = job
        .session
        .attempt(|| job.session.fetch_one::<(Option<DateTime<Utc>>,)>(&sql, args![calendar.begin]));
    Ok(newest.ok().and_then(|(newest,)| newest).map(|newest| calendar.floor(newest)))
}

pub(super) fn run(job: &Job<'_>, settings: &Incremental) -> Result<Outcome> {
    if settings.key.is_empty() {
        return Err(Diagnostic::new("a microbatch model needs a `unique_key` on PostgreSQL")
            .hint("name the columns by which each batch is merged"));
    }
    let (layout, audit) = (job.layout()?, Audit::of(job)?);
    incremental::check(job, settings, &layout)?;
    let schedule = Schedule::of(job)?;
    let replaces = !schedule.continues && job.session.kind_of(&job.relation())?.is_some();
    let layout = if schedule.continues { incremental::stored_layout(job, &layout)? } else { layout };
    let run = Microbatch { job, settings, layout, audit, schedule };
    // Readers of a table that is rebuilt, or audited, must not see some of its batches without the rest.
    if replaces || run.audit.is_on() { run.all_at_once() } else { run.one_by_one() }
}

struct Microbatch<'a> {
    job: &'a Job<'a>,
    settings: &'a Incremental,
    layout: Layout,
    audit: Audit<'a>,
    schedule: Schedule,
}

impl Microbatch<'_> {
    fn all_at_once(&self) -> Result<Outcome> {
        let batches = &self.schedule.batches;
        let rows = self.audit.write(Stages { compile: false, ..Stages::default() }, || {
            let rows = self.write(0, batches, self.schedule.continues)?;
            self.note_progress(batches, self.schedule.complete_until);
            Ok(rows)
        })?;
        Ok(self.outcome(rows, &[]))
    }

    /// Each batch commits by itself, so a failure or an interruption costs only that batch.
    fn one_by_one(&self) -> Result<Outcome> {
        let (job, batches) = (self.job, &self.schedule.batches);
        let (mut rows, mut failures, mut complete_until) = (0, Vec::new(), self.schedule.complete_until);
        for (at, batch) in batches.chunks(1).enumerate() {
            let (is_first, is_last) = (at == failures.len(), at + 1 == batches.len());
            let stages = Stages {
                compile: false,
                pre_hooks: is_first,
                finishing: is_first || is_last,
                post_hooks: is_last,
            };
            let written = job.write_with(stages, || {
                // Another run may have made the table while this one waited for the lock.
                let written = self.write(at, batch, !is_first || incremental::continues(job)?)?;
                Ok((written, self.note_progress(batch, complete_until)))
            });
            match written {
                Ok((written, until)) => (rows, complete_until) = (rows + written, until),
                // A missed batch that goes on failing must not hold up the present ones.
                Err(error) if is_first && at >= self.schedule.missed => return Err(error),
                Err(error) if job.session.warehouse().is_cancelled() => return Err(error),
                Err(error) => failures.push((at, job.locate(error))),
            }
        }
        Ok(self.outcome(rows, &failures))
    }

    /// Writes `batches`, the first of which is number `first` of the run, to the table or to a new one.
    fn write(&self, first: usize, batches: &[Batch], continues: bool) -> Result<u64> {
        let (job, target) = (self.job, self.job.relation());
        run_sql_header(job)?;
        let merge = |table: &Relation, skipped: usize| {
            let mut loader = Loader::new(job, self.settings, table.clone(), self.layout.clone());
            let mut rows = 0;
            for (at, batch) in batches.iter().enumerate().skip(skipped) {
                let sql = self.compile(first + at, batch, Some(table));
                rows += sql.and_then(|sql| loader.load(&sql)).map_err(|error| in_batch(error, batch))?;
            }
            loader.finish();
            Ok(rows)
        };
        let Some(batch) = batches.first().filter(|_| !continues) else { return merge(&target, 0) };
        let sql = self.compile(first, batch, None).map_err(|error| in_batch(error, batch))?;
        let rows = table::replace(job, &self.layout, &self.audit, &sql, |table| merge(table, 1))?;
        incremental::note_full_build(job, &sql);
        Ok(rows)
    }

    /// `table` is where the earlier batches are, and what `this` then names.
    fn compile(&self, at: usize, batch: &Batch, table: Option<&Relation>) -> Result<Arc<str>> {
        let job = self.job;
        job.progress(&format!("batch {}", batch.id), Some((at as u64, self.schedule.batches.len() as u64)));
        let mut runtime =
            job.runtime(&Rendering { full_refresh: table.is_none(), batch: Some(batch.clone()) })?;
        let Some(table) = table else { return job.compile_in(&runtime) };
        runtime.overrides = Some(as_incremental(true));
        runtime.names.insert("this".into(), value::object(job.name_of_staged(table).to_relation()));
        job.compile_in(&runtime)
    }

    /// Moves the mark past `loaded`, unless that would hide a gap or a batch that is not whole yet.
    fn note_progress(&self, loaded: &[Batch], before: Option<DateTime<Utc>>) -> Option<DateTime<Utc>> {
        let (job, (first, last)) = (self.job, loaded.first().zip(loaded.last())?);
        let present = self.schedule.calendar.floor(job.run.runtime().started_at);
        let is_partial = job.options().empty || job.options().sample.is_some();
        let until = match before {
            Some(before) if is_partial || first.start > before => before,
            None if is_partial => first.start,
            _ => before.unwrap_or(first.start).max(last.end.min(present)),
        };
        if let Some(store) = job.note_built() {
            store.note_batches_complete(&job.relation(), until);
        }
        Some(until)
    }

    fn outcome(&self, rows: u64, failures: &[(usize, Diagnostic)]) -> Outcome {
        let batches = &self.schedule.batches;
        let spans = |failed: bool| -> Vec<_> {
            let chosen = batches
                .iter()
                .enumerate()
                .filter(|(at, _)| failures.iter().any(|(bad, _)| bad == at) == failed);
            chosen.map(|(_, batch)| [batch.start, batch.end].map(|moment| moment.to_rfc3339())).collect()
        };
        let detail = json!({"batch_results": {"successful": spans(false), "failed": spans(true)}});
        let (all, good) = (batches.len(), batches.len() - failures.len());
        let outcome = Outcome::success(format!("{good} of {all} batches, {rows} rows"), Some(rows))
            .with_detail(&detail);
        let outcome = Outcome { failures: i64::try_from(failures.len()).ok(), ..outcome };
        for (_, error) in failures.iter().take(MOST_ERRORS_SHOWN).skip(1) {
            self.job.log(Level::Error, &error.to_string());
        }
        match failures.first() {
            Some((_, error)) => outcome.with_error(Status::PartialSuccess, error.clone()),
            None => outcome,
        }
    }
}

fn in_batch(error: Diagnostic, batch: &Batch) -> Diagnostic {
    error.note(format!("in the batch {}", batch.id))
}
