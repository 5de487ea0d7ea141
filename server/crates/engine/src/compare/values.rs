//! How the values of a column are compared and hashed.

use itertools::Itertools;
use tidemark_warehouse::widen;

/// The type in which both sides of a column are compared. Any other type is compared as its text, which
/// also serves those with no equality (`json`, `point`) or a lenient one (`interval`, `citext`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Boolean,
    Integer,
    Bigint,
    Numeric,
    Real,
    Double,
    Date,
    Timestamp,
    Timestamptz,
    Uuid,
    Text,
}

/// Each kind with the oids of its types, and its name as `format_type` spells it.
const KINDS: [(Kind, &[u32], &str); 10] = [
    (Kind::Boolean, &[16], "boolean"),
    (Kind::Integer, &[21, 23], "integer"),
    (Kind::Bigint, &[20], "bigint"),
    (Kind::Numeric, &[1700], "numeric"),
    (Kind::Real, &[700], "real"),
    (Kind::Double, &[701], "double precision"),
    (Kind::Date, &[1082], "date"),
    (Kind::Timestamp, &[1114], "timestamp without time zone"),
    (Kind::Timestamptz, &[1184], "timestamp with time zone"),
    (Kind::Uuid, &[2950], "uuid"),
];

impl Kind {
    pub fn of(type_oid: u32) -> Self {
        KINDS.iter().find(|(_, oids, _)| oids.contains(&type_oid)).map_or(Self::Text, |(kind, ..)| *kind)
    }

    pub fn sql(self) -> &'static str {
        KINDS.iter().find(|(kind, ..)| *kind == self).map_or("text", |(.., name)| name)
    }

    /// The kind that holds the values of both exactly.
    pub fn common(self, other: Self) -> Self {
        let name = widen::common_type(self.sql(), other.sql());
        KINDS.iter().find(|(.., sql)| Some(*sql) == name.as_deref()).map_or(Self::Text, |(kind, ..)| *kind)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::Timestamptz)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Real | Self::Double)
    }

    pub fn has_fractions(self) -> bool {
        self.is_float() || self == Self::Numeric
    }

    pub fn is_number(self) -> bool {
        self.has_fractions() || matches!(self, Self::Integer | Self::Bigint)
    }

    /// A date or a time of this kind as a plain timestamp.
    pub fn in_utc(self, value: &str) -> String {
        if self == Self::Timestamptz {
            format!("({value} at time zone 'UTC')")
        } else {
            format!("{value}::timestamp")
        }
    }

    /// `value`, whose kind is `from`, as this kind.
    pub fn convert(self, value: &str, from: Self) -> String {
        match self {
            Self::Text => format!("(({value})::text collate \"C\")"),
            _ if self == from => format!("({value})::{}", self.sql()),
            _ => widen::cast(value, from.sql(), self.sql()),
        }
    }

    /// A 64-bit hash in which every difference shows. PostgreSQL's own will not do as they are: a
    /// `numeric` loses its sign, and a `bigint` or a timestamp has its two halves folded into one.
    fn hash(self, value: &str, seed: i64) -> String {
        // Two times that fold alike lie over 2^31 microseconds apart, so their bins differ, and by chance.
        let stride = (1 << 30) + (seed >> 8) % (1 << 30);
        let bin = format!("date_bin('{stride} us', greatest({value}, '4713-01-01 BC'), '2000-01-01')");
        let hash = match self {
            Self::Boolean => format!("hashint4extended({value}::integer, {seed})"),
            Self::Integer => format!("hashint4extended({value}, {seed})"),
            Self::Bigint => format!("hashint8extended({value}, {value} # {seed})"),
            // NaN and the infinities all hash to the seed.
            Self::Numeric => format!(
                "hashint4extended(numeric_cmp({value}, 0), nullif(hash_numeric_extended({value}, {seed}), {seed})), \
                 hashtextextended({value}::text, {seed})"
            ),
            Self::Real | Self::Double => format!("hashfloat8extended({value}, {seed})"),
            Self::Date => format!("hash_array_extended(array[{value}], {seed})"),
            Self::Timestamp => {
                format!("timestamp_hash_extended({bin}, timestamp_hash_extended({value}, {seed}))")
            }
            Self::Timestamptz => format!("hash_array_extended(array[{value}, {bin}], {seed})"),
            Self::Uuid => format!("uuid_hash_extended({value}, {seed})"),
            Self::Text => format!("hashtextextended({value}, {seed})"),
        };
        format!("coalesce({hash}, {})", next_seed(!seed))
    }
}

/// Where rows are read from. The next run's batch has the columns of the expected rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Stored,
    Expected,
}

/// A column that is compared, or an expression of the key.
#[derive(Clone, Debug)]
pub(super) struct Compared {
    pub name: String,
    /// The quoted name, or the expression.
    pub sql: String,
    pub kind: Kind,
    pub stored_kind: Kind,
    pub expected_kind: Kind,
    pub tolerance: Option<f64>,
    /// It is computed from the clock or by chance as well as from data.
    pub varies: bool,
}

impl Compared {
    pub fn new(sql: String, name: String, [stored_kind, expected_kind]: [Kind; 2]) -> Self {
        let kind = stored_kind.common(expected_kind);
        Self { name, sql, kind, stored_kind, expected_kind, tolerance: None, varies: false }
    }

    pub fn value(&self, side: Side) -> String {
        self.kind.convert(&self.sql, if side == Side::Stored { self.stored_kind } else { self.expected_kind })
    }

    /// Whether two cells of this column, given as text, differ.
    pub fn differs(&self, left: &str, right: &str) -> String {
        if !self.kind.is_number() {
            return format!("{left} is distinct from {right}");
        }
        let exactly = format!("{left}::numeric is distinct from {right}::numeric");
        match self.tolerance {
            Some(tolerance) => {
                format!(
                    "{exactly} and (abs({left}::numeric - {right}::numeric) <= {tolerance:e}) is not true"
                )
            }
            None => exactly,
        }
    }
}

/// One hash of several columns. Each has its own seed, so values cannot trade columns unseen, and the
/// last step is not linear, so they cannot trade rows unseen when hashes are summed.
pub(super) fn hash_of<'a>(columns: impl IntoIterator<Item = &'a Compared>, side: Side, seed: i64) -> String {
    let seeds = std::iter::successors(Some(next_seed(seed)), |seed| Some(next_seed(*seed)));
    let hashes =
        columns.into_iter().zip(seeds).map(|(column, seed)| column.kind.hash(&column.value(side), seed));
    format!("hashint4extended(0, {})", hashes.format(" # "))
}

/// Always positive and too large for an `integer`, so that it is a plain `bigint` in SQL.
fn next_seed(seed: i64) -> i64 {
    let mixed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (mixed & i64::MAX) | (1 << 62)
}
