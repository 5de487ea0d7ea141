//! How a table is laid out, and what the engine that holds it can do.

mod citus;
mod layout;
mod partitions;
mod statements;

use tidemark_diagnostic::Result;

pub use self::citus::Citus;
pub use self::layout::{Batch, Layout};
pub use self::partitions::{Partition, Partitioning, Period};
pub use self::statements::statements;
use crate::{Ident, Relation, Session};

/// Small questions about one table. The answers given here are PostgreSQL's.
pub trait Dialect {
    /// Whether `ctid`, with `tableoid` if the table is partitioned, finds one row again.
    fn has_row_addresses(&self) -> bool {
        true
    }

    /// Whether a temporary table can be joined with this one where its rows are.
    fn stages_in_temporary_tables(&self) -> bool {
        true
    }

    /// Whether MERGE takes any expression. If not, update and then insert.
    fn merges_freely(&self) -> bool {
        true
    }

    /// Whether a repeatable-read transaction sees all of the table as of one moment.
    fn has_consistent_view(&self) -> bool {
        true
    }

    /// A column that joins with this table must equate with a plain `=`, and that is never NULL.
    fn join_column(&self) -> Option<&Ident> {
        None
    }

    /// Whether `create table as` puts the rows where they belong. If not: create, place, insert.
    fn creates_as_query(&self) -> bool {
        true
    }

    /// Refuses, before anything is written, a table that this database cannot hold.
    fn check(&self, _session: &Session, _table: &Relation) -> Result<()> {
        Ok(())
    }

    /// Puts a new, empty table where it belongs; with `beside`, where that table's rows are.
    fn place(&self, _session: &Session, _table: &Relation, _beside: Option<&Relation>) -> Result<()> {
        Ok(())
    }

    /// SQL for the bytes that the table with the oid `oid` takes, with its indexes.
    fn size_of(&self, oid: &str) -> String {
        format!("pg_total_relation_size({oid})")
    }
}

struct Postgres;

impl Dialect for Postgres {}
