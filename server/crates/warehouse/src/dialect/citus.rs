//! Tables that Citus keeps on its workers.

use tidemark_diagnostic::{Diagnostic, Result};

use super::Dialect;
use crate::{Ident, Relation, Session, args, literal};

/// Past this length, Citus may have to shorten the names of shards, their partitions and indexes.
const LONGEST_PARALLEL_NAME: usize = 36;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Citus {
    /// A whole copy on every node.
    Reference,
    /// Sharded by a hash of `column`.
    Distributed { column: Ident, colocate_with: Option<Relation> },
}

const HAS_DEPENDENTS: &str = "
    select exists (select from pg_depend where refclassid = 'pg_class'::regclass and refobjid = to_regclass($1)
                                           and classid = 'pg_rewrite'::regclass)
        or exists (select from pg_constraint where contype = 'f' and to_regclass($1) in (conrelid, confrelid))";

impl Session {
    /// Call first in a transaction that will change `table`. It does nothing without Citus.
    ///
    /// Citus refuses some DDL once the transaction has read a shard on the coordinator itself. It also
    /// changes views, foreign keys and long-named shards only if the transaction has used one connection
    /// to each worker from its start; tables with none of these keep a connection per shard.
    pub fn ready_to_change(&self, table: &Relation) -> Result<()> {
        if !self.has_citus()? {
            return Ok(());
        }
        self.defer("set local citus.enable_local_execution = off");
        if table.name.as_str().len() > LONGEST_PARALLEL_NAME
            || self.fetch_one::<(bool,)>(HAS_DEPENDENTS, args![table.to_string()])?.0
        {
            self.defer("set local citus.multi_shard_modify_mode = sequential");
        }
        Ok(())
    }
}

impl Citus {
    /// `None` for a table on the coordinator alone. The extension must be installed.
    pub(super) fn of(session: &Session, table: &Relation) -> Result<Option<Self>> {
        let sql = "select column_to_column_name(logicalrelid, partkey) from pg_dist_partition
                   where logicalrelid = to_regclass($1) and (partmethod <> 'n' or repmodel = 't')";
        let found: Option<(Option<String>,)> = session.fetch_optional(sql, args![table.to_string()])?;
        Ok(found.map(|(column,)| match column {
            Some(column) => Self::Distributed { column: Ident::new(column), colocate_with: None },
            None => Self::Reference,
        }))
    }
}

impl Dialect for Citus {
    fn has_row_addresses(&self) -> bool {
        false
    }

    fn stages_in_temporary_tables(&self) -> bool {
        false
    }

    fn merges_freely(&self) -> bool {
        false
    }

    fn has_consistent_view(&self) -> bool {
        false
    }

    fn join_column(&self) -> Option<&Ident> {
        match self {
            Self::Reference => None,
            Self::Distributed { column, .. } => Some(column),
        }
    }

    fn creates_as_query(&self) -> bool {
        false
    }

    fn check(&self, session: &Session, table: &Relation) -> Result<()> {
        if !session.has_citus()? {
            return Err(Diagnostic::new(format!("{} is set to be spread over Citus workers", table.label()))
                .note("this database does not have the `citus` extension")
                .hint("run `create extension citus`, or remove the Citus settings under `meta.tidemark`"));
        }
        Ok(())
    }

    fn place(&self, session: &Session, table: &Relation, beside: Option<&Relation>) -> Result<()> {
        let name = literal(&table.to_string());
        let sql = match self {
            Self::Reference => format!("select create_reference_table({name})"),
            Self::Distributed { column, colocate_with } => {
                let group = beside.or(colocate_with.as_ref()).map_or("default".into(), Relation::to_string);
                let (column, group) = (literal(column.as_str()), literal(&group));
                format!("select create_distributed_table({name}, {column}, colocate_with => {group})")
            }
        };
        session.batch(&sql).map(drop)
    }

    fn size_of(&self, oid: &str) -> String {
        format!("citus_total_relation_size({oid}::regclass)")
    }
}
