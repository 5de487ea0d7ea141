//! Creates tables, and the batches that are merged into them, as a layout says.

use tidemark_diagnostic::{Diagnostic, Result};

use super::{Citus, Dialect, Partition, Partitioning, Period, Postgres};
use crate::swap::scratch_name;
use crate::{Ident, Relation, Session, args};

const LAYOUT: &str = "
    select c.relpersistence = 'u' or exists (
               select from pg_inherits i join pg_class p on p.oid = i.inhrelid
               where i.inhparent = c.oid and p.relpersistence = 'u'),
           (select a.attname::text from pg_partitioned_table p
            join pg_attribute a on a.attrelid = p.partrelid and a.attnum = p.partattrs[0]
            where p.partrelid = c.oid and p.partstrat = 'r' and p.partnatts = 1
              and a.atttypid in ('date'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype))
    from pg_class c where c.oid = to_regclass($1)";

/// The default is an ordinary table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub unlogged: bool,
    pub partitioning: Option<Partitioning>,
    pub citus: Option<Citus>,
}

/// Rows staged for one table. [`Batch::discard`] it before the transaction commits.
#[must_use]
pub struct Batch {
    pub relation: Relation,
    pub rows: u64,
}

impl Batch {
    /// Holds the rows of `query` instead. A transaction keeps a lock for every table that it makes, so
    /// one with many batches must use the same table again.
    pub fn refill(self, session: &Session, query: &str) -> Result<Self> {
        let relation = self.relation;
        let rows = session.execute(&format!(
            "truncate {relation};\ninsert into {relation} select * from (\n{query}\n) as incoming"
        ))?;
        Ok(Self { relation, rows })
    }

    pub fn discard(self, session: &Session) {
        session.defer(format!("drop table if exists {}", self.relation));
    }
}

impl Layout {
    /// How an existing table is laid out. The default for a view or a missing relation. A table
    /// that someone partitioned by hand counts as unpartitioned, and so gets no partitions from here.
    pub fn of(session: &Session, table: &Relation) -> Result<Self> {
        let found: Option<(bool, Option<String>)> =
            session.fetch_optional(LAYOUT, args![table.to_string()])?;
        let Some((unlogged, partition_column)) = found else { return Ok(Self::default()) };
        let partitions = if partition_column.is_some() { session.partitions(table)? } else { Vec::new() };
        let period = partitions.iter().find_map(Partition::period).unwrap_or(Period::Month);
        let column = partition_column.filter(|_| partitions.iter().all(Partition::is_managed));
        let partitioning = column.map(|column| Partitioning { column: Ident::new(column), period });
        let citus = if session.has_citus()? { Citus::of(session, table)? } else { None };
        Ok(Self { unlogged, partitioning, citus })
    }

    /// Whether `create table as` is all that it takes.
    pub fn is_plain(&self) -> bool {
        self.partitioning.is_none() && self.dialect().creates_as_query()
    }

    /// In words, such as `partitioned by day on sold_at`.
    pub fn describe(&self) -> Vec<String> {
        let partitions = self
            .partitioning
            .iter()
            .map(|by| format!("partitioned by {} on {}", by.period, by.column.as_str()));
        let placement = self.citus.iter().map(|citus| match citus {
            Citus::Reference => "copied to every node".into(),
            Citus::Distributed { column, .. } => format!("distributed by {}", column.as_str()),
        });
        partitions.chain(placement).collect()
    }

    pub fn dialect(&self) -> &dyn Dialect {
        self.citus.as_ref().map_or(&Postgres, |citus| citus)
    }

    /// Creates `table` with the rows of `query`, and returns their number. Call it in a transaction.
    pub fn create_as(&self, session: &Session, table: &Relation, query: &str) -> Result<u64> {
        if self.is_plain() {
            return session.execute(&format!("create {} {table} as (\n{query}\n)", self.keyword()));
        }
        self.create_like(session, table, query)?;
        self.fill(session, table, &format!("(\n{query}\n)"))
    }

    /// Creates `table` empty. `elements` are its columns and constraints, as in `create table`.
    pub fn create(&self, session: &Session, table: &Relation, elements: &str) -> Result<()> {
        self.dialect().check(session, table)?;
        session.batch(&match &self.partitioning {
            Some(by) => format!("create table {table} ({elements}) partition by range ({})", by.column),
            None => format!("create {} {table} ({elements})", self.keyword()),
        })?;
        if let Some(partitioning) = &self.partitioning {
            partitioning.column_type(session, table)?;
        }
        self.dialect().place(session, table, None)
    }

    /// Inserts the rows of `query`, whose columns are in the table's order, adding the partitions that
    /// they need.
    pub fn fill(&self, session: &Session, table: &Relation, query: &str) -> Result<u64> {
        if self.partitioning.is_none() {
            return session.execute(&format!("insert into {table} select * from ({query}) as incoming"));
        }
        let batch = self.stage(session, table, query, &[])?;
        self.add_partitions(session, table, &batch.relation)?;
        let rows = session.execute(&format!("insert into {table} select * from {}", batch.relation))?;
        batch.discard(session);
        Ok(rows)
    }

    /// Keeps the rows of `query` where they can be joined with `table` cheaply: in a temporary table, or
    /// in one beside `table`'s shards. The columns in `keys` get statistics.
    pub fn stage(&self, session: &Session, table: &Relation, query: &str, keys: &[Ident]) -> Result<Batch> {
        let beside = scratch_name(table, "batch");
        let (relation, rows) = if self.dialect().stages_in_temporary_tables() {
            let sql = format!("create temporary table {} as (\n{query}\n)", beside.name);
            (Relation::temporary(beside.name.as_str()), session.execute(&sql)?)
        } else {
            session.batch(&format!("create unlogged table {beside} as (\n{query}\n) with no data"))?;
            self.check_columns(session, &beside)?;
            self.match_join_column(session, table, &beside)?;
            self.dialect().place(session, &beside, Some(table))?;
            let rows = session.execute(&format!("insert into {beside} (\n{query}\n)"))?;
            (beside, rows)
        };
        if !keys.is_empty() {
            session.glance_at(&relation, keys)?;
        }
        Ok(Batch { relation, rows })
    }

    /// Shards line up only when the two columns have one type.
    fn match_join_column(&self, session: &Session, table: &Relation, batch: &Relation) -> Result<()> {
        let Some(name) = self.dialect().join_column() else { return Ok(()) };
        let type_in = |relation| -> Result<_> {
            Ok(session.columns(relation)?.into_iter().find(|c| c.name == *name).map(|c| c.data_type))
        };
        match (type_in(table)?, type_in(batch)?) {
            (Some(stored), Some(incoming)) if stored != incoming => {
                if crate::widen::common_type(&stored, &incoming).as_ref() != Some(&stored) {
                    return Err(Diagnostic::new(format!(
                        "the distribution column {name} is {stored}, and cannot be changed to {incoming}"
                    ))
                    .hint(format!("cast it to {stored}, or rebuild the table with `--full-refresh`")));
                }
                session.batch(&format!("alter table {batch} alter column {name} type {stored}")).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn create_like(&self, session: &Session, table: &Relation, query: &str) -> Result<()> {
        let shape = Relation::temporary(scratch_name(table, "shape").name.as_str());
        session.batch(&format!("create temporary table {} as (\n{query}\n) with no data", shape.name))?;
        self.check_columns(session, &shape)?;
        self.create(session, table, &format!("like {shape}"))?;
        session.batch(&format!("drop table {shape}")).map(drop)
    }

    fn check_columns(&self, session: &Session, shape: &Relation) -> Result<()> {
        let columns = session.columns(shape)?;
        let partition = self.partitioning.as_ref().map(|by| ("partition", &by.column));
        let distribution = self.dialect().join_column().map(|column| ("distribution", column));
        for (role, name) in partition.into_iter().chain(distribution) {
            if columns.iter().all(|column| column.name != *name) {
                return Err(Diagnostic::new(format!("the {role} column {name} is not among the columns"))
                    .hint("select it, or name another under `meta.tidemark`")
                    .suggest(name.as_str(), columns.iter().map(|column| column.name.as_str())));
            }
        }
        Ok(())
    }

    pub(super) fn keyword(&self) -> &'static str {
        if self.unlogged { "unlogged table" } else { "table" }
    }
}
