//! Range partitions by day, month or year, made as rows need them.

use std::fmt::{self, Display};

use sqlx::FromRow;
use sqlx::types::chrono::NaiveDateTime;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Layout;
use crate::swap::Swap;
use crate::{Ident, Relation, Session, args, literal};

/// Each takes several of the server's locks, of which a default installation has a few thousand.
const MOST_NEW_PARTITIONS: usize = 1200;

/// The patterns have no backslash, which `standard_conforming_strings = off` would swallow.
const PARTITIONS: &str = "
    select n.nspname::text as schema, c.relname::text as name, bound = 'DEFAULT' as is_default,
           case when ends[1] ~ '[+-][0-9]{2}(:[0-9]{2})*$' and ends[1] like '%:%'
                then ends[1]::timestamptz at time zone 'UTC' else ends[1]::timestamp end as start,
           case when ends[2] ~ '[+-][0-9]{2}(:[0-9]{2})*$' and ends[2] like '%:%'
                then ends[2]::timestamptz at time zone 'UTC' else ends[2]::timestamp end as end
    from pg_inherits i
    join pg_class c on c.oid = i.inhrelid
    join pg_namespace n on n.oid = c.relnamespace
    cross join pg_get_expr(c.relpartbound, c.oid) as bound
    cross join regexp_match(bound, 'FROM [(]''([0-9]{4}-[-+:0-9 ]+)''[)] TO [(]''([0-9]{4}-[-+:0-9 ]+)''[)]') as ends
    where i.inhparent = to_regclass($1) and c.relispartition
    order by 4, 2";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Month,
    Year,
}

impl Period {
    fn name_format(self) -> &'static str {
        match self {
            Self::Day => "%Y%m%d",
            Self::Month => "%Y%m",
            Self::Year => "%Y",
        }
    }
}

impl Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Day => "day",
            Self::Month => "month",
            Self::Year => "year",
        })
    }
}

/// Periods of a `timestamptz` column begin at midnight UTC, as microbatches do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partitioning {
    pub column: Ident,
    pub period: Period,
}

impl Partitioning {
    pub(super) fn column_type(&self, session: &Session, table: &Relation) -> Result<String> {
        let found = session.columns(table)?.into_iter().find(|column| column.name == self.column);
        match found.map(|column| column.data_type) {
            Some(kind) if kind == "date" || (kind.starts_with("timestamp") && kind.ends_with("zone")) => {
                Ok(kind)
            }
            other => Err(Diagnostic::new(format!(
                "the partition column {} must be a date or a timestamp, but it is {}",
                self.column,
                other.as_deref().unwrap_or("missing")
            ))
            .hint("cast it in the model, or name another under `meta.tidemark.partition_by`")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, FromRow)]
pub struct Partition {
    schema: String,
    name: String,
    /// The default partition holds NULL, and dates outside the years 1 to 9998.
    pub is_default: bool,
    /// Included. In UTC for a `timestamptz` column.
    pub start: Option<NaiveDateTime>,
    /// Left out.
    pub end: Option<NaiveDateTime>,
}

impl Partition {
    pub fn relation(&self) -> Relation {
        Relation::new(&self.schema, &self.name)
    }

    /// The SQL condition that picks this partition's rows by `column`; `None` for the default one.
    pub fn condition(&self, column: &str) -> Option<String> {
        Some(format!("{column} >= {} and {column} < {}", bound(self.start?), bound(self.end?)))
    }

    /// Whether it is named as the partitions made here are.
    pub(super) fn is_managed(&self) -> bool {
        let ending = self.name.rsplit_once("__").map(|(_, ending)| ending);
        ending.is_some_and(|ending| ending == "null" || ending.parse::<u32>().is_ok())
    }

    pub(super) fn period(&self) -> Option<Period> {
        match (self.end? - self.start?).num_days() {
            1 => Some(Period::Day),
            28..=31 => Some(Period::Month),
            365 | 366 => Some(Period::Year),
            _ => None,
        }
    }
}

/// Reads as the same midnight for a date, a timestamp and, in UTC, a `timestamptz`.
fn bound(moment: NaiveDateTime) -> String {
    literal(&format!("{moment}+00"))
}

impl Session {
    /// Oldest first, and the default one last. Empty unless `table` is partitioned.
    pub fn partitions(&self, table: &Relation) -> Result<Vec<Partition>> {
        self.fetch(PARTITIONS, args![table.to_string()])
    }
}

impl Layout {
    /// Gives `table` the partitions that the rows of `source` need. Does nothing for other layouts.
    pub fn add_partitions(&self, session: &Session, table: &Relation, source: &Relation) -> Result<()> {
        let Some(by) = &self.partitioning else { return Ok(()) };
        let existing = session.partitions(table)?;
        let default = existing.iter().find(|partition| partition.is_default);
        let is_missing = |range: &Option<Range>| match range {
            Some((start, _)) => !existing
                .iter()
                .any(|has| has.start.zip(has.end).is_some_and(|(a, b)| (a..b).contains(start))),
            None => default.is_none(),
        };
        let missing: Vec<_> = needed(session, by, table, source)?.into_iter().filter(is_missing).collect();
        if missing.len() > MOST_NEW_PARTITIONS {
            return Err(Diagnostic::new(format!(
                "these rows need {} new partitions, and one transaction may add {MOST_NEW_PARTITIONS}",
                missing.len()
            ))
            .hint(format!("partition by a longer period than a {}, or look for stray dates", by.period)));
        }
        if missing.is_empty() {
            return Ok(());
        }
        let default = default.map(Partition::relation);
        let statements: Vec<String> =
            missing.into_iter().map(|range| self.attach(by, table, range, default.as_ref())).collect();
        Swap::new(session).exclusively(table, || session.batch(&statements.join(";\n")).map(drop))
    }

    /// Attaching, unlike `create table … partition of`, lets the table's readers carry on.
    fn attach(
        &self,
        by: &Partitioning,
        table: &Relation,
        range: Option<Range>,
        default: Option<&Relation>,
    ) -> String {
        let suffix =
            range.map_or("null".into(), |(start, _)| start.format(by.period.name_format()).to_string());
        let partition = table.suffixed(&format!("__{suffix}"));
        let create = format!(
            "create {} {partition} (like {table} including defaults including constraints)",
            self.keyword()
        );
        let attach = format!("alter table {table} attach partition {partition}");
        let Some((start, end)) = range.map(|(start, end)| (bound(start), bound(end))) else {
            return format!("{create}; {attach} default");
        };
        // Rows that a hook or a person put in the default partition would forbid the new one.
        let rescue = default.map(|default| {
            let column = &by.column;
            format!(
                "with moved as (delete from {default} where {column} >= {start} and {column} < {end} returning *)
                 insert into {partition} select * from moved;"
            )
        });
        format!("{create}; {} {attach} for values from ({start}) to ({end})", rescue.unwrap_or_default())
    }
}

type Range = (NaiveDateTime, NaiveDateTime);

/// The periods in which `source` has rows, and `None`, last, if it has rows for the default partition.
fn needed(
    session: &Session,
    by: &Partitioning,
    table: &Relation,
    source: &Relation,
) -> Result<Vec<Option<Range>>> {
    let Partitioning { column, period } = by;
    let moment = if by.column_type(session, table)?.ends_with("with time zone") {
        format!("({column}::timestamptz at time zone 'UTC')")
    } else {
        format!("{column}::timestamp")
    };
    let starts = format!(
        "select distinct case when {moment} >= '0001-01-01' and {moment} < '9999-01-01'
                         then date_trunc('{period}', {moment}) end as start from {source}"
    );
    let sql = format!("select start, start + interval '1 {period}' from ({starts}) as starts order by 1");
    let found = session.query(&sql)?;
    let moment =
        |row, column| NaiveDateTime::parse_from_str(found.text(row, column)?, "%Y-%m-%d %H:%M:%S").ok();
    Ok((0..found.rows.len()).map(|row| moment(row, 0).zip(moment(row, 1))).collect())
}
