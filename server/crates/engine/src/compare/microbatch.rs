//! The expected rows of a microbatch model.
//!
//! A full refresh runs the model once for each batch. Running it once over all of them is far cheaper and
//! nearly always gives the same rows, so that comes first, and only the batches in which it finds a
//! difference are then run one by one.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::Batch;
use tidemark_report::compare::Scope;
use tidemark_warehouse::{Ident, literal};

use super::buckets::Suspects;
use super::subject::{Subject, compile};
use super::values::Side;
use crate::model::incremental::key_parts;
use crate::model::microbatch::{Calendar, Schedule};
use crate::{Job, Rendering};

/// PostgreSQL runs out of stack on one very long `union`, so a long one is nested.
const BRANCHES: usize = 100;

pub(super) struct Batches {
    all: Vec<Batch>,
    event_time: String,
    /// `hour`, `day`, `month` or `year`.
    pub size: String,
}

impl Batches {
    pub fn of(job: &Job) -> Result<Self> {
        let calendar = Calendar::of(job.node)?;
        let [event_time, size] =
            ["event_time", "batch_size"].map(|key| job.node.config.str(key).unwrap_or_default().to_owned());
        Ok(Self { all: calendar.batches(calendar.begin, job.run.runtime().started_at)?, event_time, size })
    }

    /// One batch that covers all of them, or those of a window that goes by their `event_time`.
    pub fn span(&self, scope: &Scope, goes_by_event_time: bool) -> Batch {
        let window = if goes_by_event_time { (scope.since, scope.until) } else { (None, None) };
        let near = self.near(|batch| {
            window.0.is_none_or(|since| batch.end > since) && window.1.is_none_or(|until| batch.start < until)
        });
        let [first, last] = [near.first(), near.last()].map(|batch| batch.copied().or(self.all.first()));
        let now = Utc::now();
        Batch {
            id: first.map_or_default(|batch| batch.id.clone()),
            start: first.map_or(now, |batch| batch.start),
            end: last.map_or(now, |batch| batch.end),
        }
    }

    /// The wanted batches and their neighbours, whose rows a change of time zone may date into them.
    fn near(&self, is_wanted: impl Fn(&Batch) -> bool) -> Vec<&Batch> {
        let around = |at: usize| self.all.iter().skip(at.saturating_sub(1)).take(if at == 0 { 2 } else { 3 });
        self.all
            .iter()
            .enumerate()
            .filter(|(at, _)| around(*at).any(&is_wanted))
            .map(|(_, batch)| batch)
            .collect()
    }

    /// How many batches, not counting the current one, a run must look back to reach `moment`.
    pub fn lookback_to(&self, moment: DateTime<Utc>) -> usize {
        self.all.iter().filter(|batch| batch.start > moment).count()
    }

    pub fn next_run(job: &Job) -> Result<String> {
        union_of(job, &Schedule::of(job)?.batches.iter().collect_vec(), false)
    }

    /// The start of the batch that an expected row belongs to, if the model selects its `event_time`.
    pub fn start_of_row(&self, subject: &Subject) -> Option<String> {
        self.start_on(subject, Side::Expected)
    }

    fn start_on(&self, subject: &Subject, side: Side) -> Option<String> {
        let column = subject
            .columns
            .get(subject.position_of(&self.event_time)?)
            .filter(|column| column.kind.is_time())?;
        Some(format!("date_trunc({}, {})", literal(&self.size), column.kind.in_utc(&column.value(side))))
    }

    /// The expected rows, with each batch that holds a difference run by itself.
    pub fn exactly(&self, job: &Job, subject: &Subject, suspects: &Suspects) -> Result<String> {
        let Some(start) = self.start_of_row(subject) else {
            return union_of(job, &self.all.iter().collect_vec(), true);
        };
        let sides = [Side::Stored, Side::Expected].map(|side| {
            let start = self.start_on(subject, side).unwrap_or_default();
            let list = format!("{start} as start, {} as hash", suspects.buckets.signed_hash(subject, side));
            subject.select(side, &list, &[&suspects.condition(subject, side)])
        });
        let sql = format!(
            "select coalesce(json_agg(extract(epoch from start)::bigint order by start), '[]') from (
                 select start from ({}) as sides where isfinite(start) group by start having sum(hash) <> 0) as differing",
            sides.join("\nunion all\n")
        );
        let starts: Vec<i64> = job.session.json(&sql)?;
        let differs = |batch: &Batch| starts.binary_search(&batch.start.timestamp()).is_ok();
        let listed =
            self.all.iter().filter(|batch| differs(batch)).map(|batch| batch.start.naive_utc()).join(",");
        if listed.is_empty() {
            return Ok(subject.expected.clone());
        }
        let is_listed = format!("({start} = any({}::timestamp[]))", literal(&format!("{{{listed}}}")));
        Ok(format!(
            "select * from ({}\n) as at_once where {is_listed} is not true
             union all select * from ({}) as one_by_one where {is_listed}",
            subject.expected,
            union_of(job, &self.near(differs), true)?
        ))
    }
}

/// The rows that merging `batches` in order leaves: for each key, those of the last batch that has it.
fn union_of(job: &Job, batches: &[&Batch], full_refresh: bool) -> Result<String> {
    let branch = |(number, batch): (usize, &&Batch)| {
        let sql = compile(job, &Rendering { full_refresh, batch: Some((*batch).clone()) })?;
        Ok(format!("select {number} as tidemark_batch, * from ({sql}\n) as batch"))
    };
    let branches: Vec<String> = batches.iter().enumerate().map(branch).collect::<Result<_>>()?;
    let fields = branches.first().map(|first| job.session.fields(first)).transpose()?.unwrap_or_default();
    let columns = fields.iter().skip(1).map(|field| Ident::new(&field.name)).join(", ");
    let all =
        branches.chunks(BRANCHES).map(|chunk| format!("({})", chunk.join(" union all "))).join(" union all ");
    let key = key_parts(job.node).into_iter().pad_using(1, |_| "tidemark_batch".to_owned()).join(", ");
    Ok(format!(
        "select {columns} from (
             select *, rank() over (partition by {key} order by tidemark_batch desc) as tidemark_recency
             from ({all}) as batches) as ranked
         where tidemark_recency = 1"
    ))
}
