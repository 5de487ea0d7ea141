//! The first pass: finds the keys that may differ without joining anything.
//!
//! Keys are put into buckets. In each bucket the hashes of the table's rows are added and those of the
//! expected rows subtracted, so only a bucket that does not come to zero holds a difference. Sums can be
//! taken in any pieces, which is what lets partitions and shards be read apart.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use parking_lot::Mutex;
use serde::Deserialize;
use tidemark_diagnostic::Result;
use tidemark_warehouse::{Isolation, Session, literal};

use super::buckets::{Buckets, Suspects};
use super::subject::Subject;
use super::values::Side;
use crate::Job;
use crate::planner::{Estimate, ranges};

/// A planner's cost below which work is too quick to be worth saving.
const SMALL_COST: f64 = 100_000.0;
/// With fewer suspect rows than these, another pass costs more than it saves.
const NARROW_FROM_ROWS: u64 = 20_000;
const NARROW_FROM_ONE_ROW_IN: u64 = 6;
const MOST_NARROW_SUSPECTS: usize = 1_000_000;
/// How many pieces of the table alone are read. Each sends all its buckets back.
const MOST_ONE_SIDED_PIECES: usize = 64;

pub(super) struct Survey {
    pub suspects: Suspects,
    pub table_rows: u64,
    /// The table's rows that have a NULL in their key.
    pub null_keys: u64,
}

/// The rows of either side that one statement reads, as conditions.
struct Piece {
    stored: Option<String>,
    expected: Option<String>,
}

#[derive(Default)]
struct Sums {
    /// Each bucket's sum, and its rows in the table.
    by_bucket: HashMap<usize, (i128, u64)>,
    table_rows: u64,
    null_keys: u64,
}

#[derive(Deserialize)]
struct PieceSums {
    by_bucket: Option<Vec<(usize, i128, u64)>>,
    table_rows: u64,
    null_keys: u64,
}

/// Must be called in a repeatable-read transaction, whose view up to `threads` connections share.
pub(super) fn survey(job: &Job, subject: &Subject, threads: usize) -> Result<Survey> {
    let buckets = Buckets::of(&job.session, subject)?;
    let pieces = pieces(&job.session, subject)?;
    let (total, done) = (pieces.len() as u64, AtomicU64::new(0));
    let helpers = threads.min(pieces.len()).saturating_sub(1);
    let (waiting, sums) = (Mutex::new(pieces), Mutex::new(Sums::default()));
    let work = |session: &Session| -> Result<()> {
        loop {
            let Some(piece) = waiting.lock().pop() else { return Ok(()) };
            // A helper may lack something that the first session has, so its piece is tried again there.
            let found =
                sum_piece(session, subject, buckets, &piece).inspect_err(|_| waiting.lock().push(piece))?;
            let mut sums = sums.lock();
            for (bucket, sum, rows) in found.by_bucket.unwrap_or_default() {
                let so_far = sums.by_bucket.entry(bucket).or_default();
                *so_far = (so_far.0 + sum, so_far.1 + rows);
            }
            sums.table_rows += found.table_rows;
            sums.null_keys += found.null_keys;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            job.progress("comparing", (total > 1).then_some((done, total)));
        }
    };
    job.progress("comparing", (total > 1).then_some((0, total)));
    if helpers > 0 {
        with_helpers(&job.session, subject, helpers, &work)?;
    }
    work(&job.session)?;
    let Sums { mut by_bucket, table_rows, null_keys } = sums.into_inner();
    by_bucket.retain(|_, (sum, _)| *sum != 0);
    let suspect_rows: u64 = by_bucket.values().map(|(_, rows)| rows).sum();
    let mut suspects = Suspects::new(buckets, by_bucket.into_keys());
    if suspect_rows >= NARROW_FROM_ROWS.max(table_rows / NARROW_FROM_ONE_ROW_IN)
        && subject.layout.dialect().has_consistent_view()
    {
        suspects = narrowed(&job.session, subject, suspects, table_rows)?;
    }
    Ok(Survey { suspects, table_rows, null_keys })
}

/// Scattered differences put most buckets under suspicion. Sorting their rows' hashes then costs much less
/// than sorting the rows, and leaves hardly any key that does not differ.
fn narrowed(session: &Session, subject: &Subject, wide: Suspects, table_rows: u64) -> Result<Suspects> {
    let buckets = Buckets::fine(table_rows);
    let most = (buckets.count / 2).min(MOST_NARROW_SUSPECTS);
    let [stored, expected] = [Side::Stored, Side::Expected].map(|side| Some(wide.condition(subject, side)));
    let found: Vec<usize> = session.json(&format!(
        "select coalesce(json_agg(bucket), '[]') from (
             select bucket from (select bucket, hash from ({}) as hashed order by bucket) as sorted
             group by bucket having sum(hash) <> 0 limit {most}) as uneven",
        hashed_rows(subject, buckets, &Piece { stored, expected })
    ))?;
    Ok(if found.len() < most { Suspects::new(buckets, found) } else { wide })
}

/// Runs `work` on `session` and on further sessions that see the database exactly as it does.
fn with_helpers(
    session: &Session,
    subject: &Subject,
    helpers: usize,
    work: &(dyn Fn(&Session) -> Result<()> + Sync),
) -> Result<()> {
    // The first session may have to wait for a helper.
    session.defer("set local idle_in_transaction_session_timeout = 0");
    let snapshot: String = session.query("select pg_export_snapshot()")?.parse(0, 0)?;
    let help = || {
        let helper = session.warehouse().session();
        helper.rehearse(Isolation::ReadOnly, || {
            helper.defer(format!("set transaction snapshot {}", literal(&snapshot)));
            // It must not queue behind a lock that is itself waiting for the first session.
            helper.defer("set local lock_timeout = '500ms'");
            subject.ready(&helper)?;
            work(&helper)
        })
    };
    std::thread::scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(help);
        }
        work(session)
    })
}

fn pieces(session: &Session, subject: &Subject) -> Result<Vec<Piece>> {
    let all = || Some("true".to_owned());
    let stored_alone = |condition| Piece { stored: Some(condition), expected: None };
    let expected_alone = Piece { stored: None, expected: all() };
    if !subject.layout.dialect().has_consistent_view() {
        // Read apart, each side is summed where its shards are.
        return Ok(vec![stored_alone("true".to_owned()), expected_alone]);
    }
    // A window is left to the planner, which reads only the partitions that it concerns.
    let partitioning = subject.layout.partitioning.as_ref().filter(|_| !subject.scope.has_window());
    let Some(column) = partitioning.map(|by| by.column.to_string()) else {
        return Ok(vec![Piece { stored: all(), expected: all() }]);
    };
    let partitions = session.partitions(&subject.table)?;
    let starts: Vec<String> = partitions
        .iter()
        .filter_map(|partition| Some(literal(&format!("{}+00", partition.start?))))
        .collect();
    let both = ranges(&column, starts.get(1..).unwrap_or_default());
    if subject.columns.iter().any(|compared| compared.sql == column)
        && splits_cheaply(session, subject, &both)?
    {
        return Ok(both
            .into_iter()
            .map(|range| Piece { stored: Some(range.clone()), expected: Some(range) })
            .collect());
    }
    let step = starts.len().div_ceil(MOST_ONE_SIDED_PIECES).max(1);
    let cuts = starts.into_iter().step_by(step).skip(1).collect_vec();
    let stored = ranges(&column, &cuts).into_iter().map(stored_alone);
    Ok(stored.chain([expected_alone]).collect())
}

/// Whether the model's SQL can be read range by range without reading its inputs anew for each.
fn splits_cheaply(session: &Session, subject: &Subject, ranges: &[String]) -> Result<bool> {
    let cost = |range: &[&str]| Ok(Estimate::of(session, &subject.select(Side::Expected, "", range))?.cost);
    let Some(middle) = ranges.get(ranges.len().saturating_sub(3) / 2) else { return Ok(false) };
    let [one, whole]: [Result<f64>; 2] = [cost(&[middle]), cost(&[])];
    Ok(one? * ranges.len() as f64 <= (3.0 * whole?).max(SMALL_COST))
}

/// A query for the `bucket` and the signed `hash` of each row, and whether it is `stored`.
fn hashed_rows(subject: &Subject, buckets: Buckets, piece: &Piece) -> String {
    let sides = [(Side::Stored, &piece.stored), (Side::Expected, &piece.expected)];
    let selects = sides.into_iter().filter_map(|(side, condition)| {
        let (bucket, hash) = (buckets.bucket(subject, side), buckets.signed_hash(subject, side));
        let list =
            format!("{bucket} as bucket, {hash} as hash, {} as stored", u8::from(side == Side::Stored));
        Some(subject.select(side, &list, &[condition.as_deref()?]))
    });
    selects.format("\nunion all\n").to_string()
}

fn sum_piece(session: &Session, subject: &Subject, buckets: Buckets, piece: &Piece) -> Result<PieceSums> {
    let mut rows = hashed_rows(subject, buckets, piece);
    if subject.layout.dialect().has_consistent_view() {
        // Over a union the planner expects few groups, as there are, and sums them in parallel.
        // The empty branch names a table, since one without would rule a parallel plan out.
        rows = format!("{rows}\nunion all select 0, 0::bigint, 0 from pg_catalog.pg_am where false");
    }
    let sql = format!(
        "select json_build_object(
             'by_bucket', json_agg(json_build_array(bucket, hash, stored)) filter (where hash <> 0),
             'table_rows', coalesce(sum(stored), 0),
             'null_keys', coalesce(sum(stored) filter (where bucket = {}), 0))
         from (select bucket, sum(hash) as hash, sum(stored) as stored from ({rows}) as hashed group by bucket) as sums",
        buckets.count
    );
    session.json(&sql)
}
