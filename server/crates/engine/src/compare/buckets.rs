//! A division of keys into buckets, and sets of those buckets.

use std::ops::RangeInclusive;

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_warehouse::{Session, literal};

use super::subject::Subject;
use super::values::{Kind, Side, hash_of};
use crate::planner::Estimate;

/// More buckets leave fewer rows to read again, but their sums then outgrow the processor's cache.
const ROWS_PER_BUCKET: f64 = 128.0;
const BUCKET_BITS: RangeInclusive<u32> = 14..=18;
/// How many consecutive serial numbers share a bucket, as a power of two.
const RUN_BITS: u32 = 6;
const MOST_FINE_BUCKETS: usize = 1 << 23;
const MOST_SERIAL_CANDIDATES: usize = 3;

/// Keys with a NULL have the bucket numbered `count` to themselves.
#[derive(Clone, Copy)]
pub(super) struct Buckets {
    pub count: usize,
    seed: i64,
    /// The position of a key column whose runs make the buckets. Without one, keys are hashed.
    serial: Option<usize>,
}

impl Buckets {
    /// Rows with neighbouring serial numbers tend to lie together and to change together, so bucketing
    /// them together keeps the sums in cache and the suspects few.
    pub fn of(session: &Session, subject: &Subject) -> Result<Self> {
        let rows = |list: &str| {
            Estimate::of(session, &subject.select(Side::Stored, list, &[])).map(|plan| plan.rows)
        };
        let all = rows("")?;
        let integers = subject.key.iter().filter_map(|at| Some((*at, subject.columns.get(*at)?)));
        let integers = integers.filter(|(_, column)| matches!(column.kind, Kind::Integer | Kind::Bigint));
        for (at, column) in integers.take(MOST_SERIAL_CANDIDATES) {
            if rows(&format!("distinct {}", column.sql))? * 2.0 > all {
                return Ok(Self { serial: Some(at), ..Self::hashed(all / f64::from(1_u32 << RUN_BITS)) });
            }
        }
        Ok(Self::hashed(all / ROWS_PER_BUCKET))
    }

    /// About one bucket for each of `rows`.
    pub fn fine(rows: u64) -> Self {
        let count = usize::try_from(rows).unwrap_or(MOST_FINE_BUCKETS).min(MOST_FINE_BUCKETS);
        Self { count: count.next_power_of_two(), ..Self::hashed(0.0) }
    }

    /// The seed is new each time, so no two rows can be made to collide.
    fn hashed(wanted: f64) -> Self {
        let enough = BUCKET_BITS.into_iter().find(|bits| f64::from(1_u32 << bits) >= wanted);
        let (seed, _) = uuid::Uuid::new_v4().as_u64_pair();
        Self { count: 1 << enough.unwrap_or(*BUCKET_BITS.end()), seed: seed.cast_signed(), serial: None }
    }

    /// The number of a row's bucket.
    pub fn bucket(self, subject: &Subject, side: Side) -> String {
        let last = self.count - 1;
        let bucket = match self.serial.and_then(|at| subject.columns.get(at)) {
            // An odd divisor also spreads numbers whose low bits are all alike.
            Some(serial) => {
                format!("coalesce((({} >> {RUN_BITS}) & {}) % {last}, 0)", serial.value(side), i64::MAX)
            }
            None => format!("{} & {last}", hash_of(subject.key_columns(), side, !self.seed)),
        };
        if subject.is_keyless() {
            return format!("({bucket})::integer");
        }
        let is_null =
            subject.key_columns().map(|column| format!("{} is null", column.value(side))).join(" or ");
        format!("case when {is_null} then {} else ({bucket})::integer end", self.count)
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
    pub fn new(buckets: Buckets, suspect: impl IntoIterator<Item = usize>) -> Self {
        let mut bits = vec![0_u8; buckets.count / 8 + 1];
        for bucket in suspect {
            if let Some(byte) = bits.get_mut(bucket / 8) {
                *byte |= 1 << (bucket % 8);
            }
        }
        Self { buckets, bits }
    }

    /// About `rows` of the table's rows, chosen at random by key.
    pub fn sample(session: &Session, subject: &Subject, rows: f64) -> Result<Self> {
        let all_rows = Estimate::of(session, &subject.select(Side::Stored, "", &[]))?.rows;
        let buckets = Buckets::hashed(all_rows / ROWS_PER_BUCKET);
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
