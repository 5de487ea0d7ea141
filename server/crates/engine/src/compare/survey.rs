//! The first pass: finds the keys that may differ without joining anything.
//!
//! Keys are hashed into buckets. In each bucket the hashes of the table's rows are added and those of the
//! expected rows subtracted, so only a bucket that does not come to zero holds a difference. Sums can be
//! taken in any pieces, which is what lets partitions and shards be read apart.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use itertools::Itertools;
use parking_lot::Mutex;
use serde::Deserialize;
use tidemark_diagnostic::{Context, Result};
use tidemark_warehouse::{Isolation, Session, literal};

use super::subject::Subject;
use super::values::{Side, hash_of};
use crate::Job;

const ROWS_PER_BUCKET: f64 = 128.0;
const BUCKET_BITS: std::ops::RangeInclusive<u32> = 14..=18;
/// A planner's cost below which work is too quick to be worth saving.
const SMALL_COST: f64 = 100_000.0;
/// How many pieces of the table alone are read. Each sends all its buckets back.
const MOST_ONE_SIDED_PIECES: usize = 64;

/// A division of keys into buckets. Keys with a NULL have the last bucket to themselves.
#[derive(Clone, Copy)]
pub(super) struct Buckets {
    count: usize,
    seed: i64,
}

impl Buckets {
    /// The seed is new each time, so no two rows can be made to collide.
    fn for_rows(rows: f64) -> Self {
        let enough = BUCKET_BITS.into_iter().find(|bits| f64::from(1_u32 << bits) * ROWS_PER_BUCKET >= rows);
        let (seed, _) = uuid::Uuid::new_v4().as_u64_pair();
        Self { count: 1 << enough.unwrap_or(*BUCKET_BITS.end()), seed: seed.cast_signed() }
    }

    fn bucket(self, subject: &Subject, side: Side) -> String {
        let bucket =
            format!("({} & {})::integer", hash_of(subject.key_columns(), side, !self.seed), self.count - 1);
        if subject.is_keyless() {
            return bucket;
        }
        let is_null =
            subject.key_columns().map(|column| format!("{} is null", column.value(side))).join(" or ");
        format!("case when {is_null} then {} else {bucket} end", self.count)
    }

    /// What a row adds to its bucket's sum.
    pub fn signed_hash(self, subject: &Subject, side: Side) -> String {
        let sign = if side == Side::Stored { "" } else { "-" };
        // Halved, since the smallest bigint has no negative.
        format!("{sign}({} >> 1)", hash_of(&subject.columns, side, self.seed))
    }
}

/// The buckets that hold a difference.
#[derive(Clone)]
pub(super) struct Suspects {
    pub buckets: Buckets,
    bits: Vec<u8>,
}

impl Suspects {
    fn new(buckets: Buckets, suspect: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = vec![0_u8; buckets.count / 8 + 1];
        for bucket in suspect {
            if let Some(byte) = bits.get_mut(bucket / 8) {
                *byte |= 1 << (bucket % 8);
            }
        }
        Self { buckets, bits }
    }

    /// About `rows` of the table's rows, chosen by key.
    pub fn sample(session: &Session, subject: &Subject, rows: f64) -> Result<Self> {
        let all_rows = Estimate::of(session, &subject.select(Side::Stored, "", &[]))?.rows;
        let buckets = Buckets::for_rows(all_rows);
        let share = rows / all_rows.max(1.0) * buckets.count as f64;
        Ok(Self::new(buckets, (0..=buckets.count).take_while(|bucket| *bucket as f64 <= share)))
    }

    pub fn is_empty(&self) -> bool {
        self.bits.iter().all(|byte| *byte == 0)
    }

    /// The condition that a row is in one of the buckets.
    pub fn condition(&self, subject: &Subject, side: Side) -> String {
        let bits = literal(&format!("\\x{}", hex::encode(&self.bits)));
        format!("get_bit({bits}::bytea, {}) = 1", self.buckets.bucket(subject, side))
    }
}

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
    by_bucket: HashMap<usize, i128>,
    table_rows: u64,
    null_keys: u64,
}

#[derive(Deserialize)]
struct PieceSums {
    by_bucket: Option<Vec<(usize, i128)>>,
    table_rows: u64,
    null_keys: u64,
}

/// Must be called in a repeatable-read transaction, whose view up to `threads` connections share.
pub(super) fn survey(job: &Job, subject: &Subject, threads: usize) -> Result<Survey> {
    let table = Estimate::of(&job.session, &subject.select(Side::Stored, "", &[]))?;
    let buckets = Buckets::for_rows(table.rows);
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
            for (bucket, sum) in found.by_bucket.unwrap_or_default() {
                *sums.by_bucket.entry(bucket).or_default() += sum;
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
    let Sums { by_bucket, table_rows, null_keys } = sums.into_inner();
    let suspect = by_bucket.into_iter().filter(|(_, sum)| *sum != 0).map(|(bucket, _)| bucket);
    Ok(Survey { suspects: Suspects::new(buckets, suspect), table_rows, null_keys })
}

/// Runs `work` on `session` and on further sessions that see the database exactly as it does.
fn with_helpers(
    session: &Session,
    subject: &Subject,
    helpers: usize,
    work: &(dyn Fn(&Session) -> Result<()> + Sync),
) -> Result<()> {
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
    let both = ranges(&column, starts.iter().skip(1));
    if subject.columns.iter().any(|compared| compared.sql == column)
        && splits_cheaply(session, subject, &both)?
    {
        return Ok(both
            .into_iter()
            .map(|range| Piece { stored: Some(range.clone()), expected: Some(range) })
            .collect());
    }
    let step = starts.len().div_ceil(MOST_ONE_SIDED_PIECES).max(1);
    let stored = ranges(&column, starts.iter().step_by(step).skip(1)).into_iter().map(stored_alone);
    Ok(stored.chain([expected_alone]).collect())
}

/// Conditions that between them take every row once, cut at `bounds`.
fn ranges<'a>(column: &str, bounds: impl Iterator<Item = &'a String>) -> Vec<String> {
    let bounds: Vec<_> = bounds.collect();
    let (Some(first), Some(last)) = (bounds.first(), bounds.last()) else { return vec!["true".to_owned()] };
    let between =
        bounds.iter().tuple_windows().map(|(from, to)| format!("{column} >= {from} and {column} < {to}"));
    let outer = [format!("({column} < {first} or {column} is null)"), format!("{column} >= {last}")];
    between.chain(outer).collect()
}

/// Whether the model's SQL can be read range by range without reading its inputs anew for each.
fn splits_cheaply(session: &Session, subject: &Subject, ranges: &[String]) -> Result<bool> {
    let cost = |range: &[&str]| Ok(Estimate::of(session, &subject.select(Side::Expected, "", range))?.cost);
    let Some(middle) = ranges.get(ranges.len().saturating_sub(2) / 2) else { return Ok(false) };
    let [one, whole]: [Result<f64>; 2] = [cost(&[middle]), cost(&[])];
    Ok(one? * ranges.len() as f64 <= (3.0 * whole?).max(SMALL_COST))
}

fn sum_piece(session: &Session, subject: &Subject, buckets: Buckets, piece: &Piece) -> Result<PieceSums> {
    let sides = [(Side::Stored, &piece.stored), (Side::Expected, &piece.expected)];
    let selects = sides.into_iter().filter_map(|(side, condition)| {
        let (bucket, hash) = (buckets.bucket(subject, side), buckets.signed_hash(subject, side));
        let list =
            format!("{bucket} as bucket, {hash} as hash, {} as stored", u8::from(side == Side::Stored));
        Some(subject.select(side, &list, &[condition.as_deref()?]))
    });
    let mut rows = selects.format("\nunion all\n").to_string();
    if subject.layout.dialect().has_consistent_view() {
        // Over a union the planner expects few groups, as there are, and sums them in parallel.
        // The empty branch names a table, since one without would rule a parallel plan out.
        rows = format!("{rows}\nunion all select 0, 0::bigint, 0 from pg_catalog.pg_am where false");
    }
    let sql = format!(
        "select json_build_object(
             'by_bucket', json_agg(json_build_array(bucket, hash)) filter (where hash <> 0),
             'table_rows', coalesce(sum(stored), 0),
             'null_keys', coalesce(sum(stored) filter (where bucket = {}), 0))
         from (select bucket, sum(hash) as hash, sum(stored) as stored from ({rows}) as hashed group by bucket) as sums",
        buckets.count
    );
    json_result(session, &sql)
}

/// The single JSON value that `sql` returns.
pub(super) fn json_result<T: serde::de::DeserializeOwned>(session: &Session, sql: &str) -> Result<T> {
    let found = session.query(sql)?;
    serde_json::from_str(found.text(0, 0).unwrap_or_default()).context("cannot read PostgreSQL's answer")
}

/// What the planner expects of a query.
#[derive(Deserialize)]
pub(super) struct Estimate {
    #[serde(rename = "Plan Rows")]
    rows: f64,
    #[serde(rename = "Total Cost")]
    cost: f64,
    /// Set when its last step is a join.
    #[serde(rename = "Join Type")]
    pub join: Option<String>,
}

impl Estimate {
    pub fn of(session: &Session, query: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Explained {
            #[serde(rename = "Plan")]
            plan: Estimate,
        }
        let [Explained { plan }] = json_result(session, &format!("explain (format json) {query}"))?;
        Ok(plan)
    }
}
