//! What the database holds.

use sqlx::postgres::types::Oid;
use tidemark_diagnostic::Result;

use crate::error::sqlstate;
use crate::{Ident, Isolation, Relation, Session, args};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelationKind {
    Table,
    PartitionedTable,
    View,
    MaterializedView,
    ForeignTable,
}

impl RelationKind {
    /// From `pg_class.relkind`.
    pub fn from_code(code: &str) -> Option<Self> {
        match code {
            "r" => Some(Self::Table),
            "p" => Some(Self::PartitionedTable),
            "v" => Some(Self::View),
            "m" => Some(Self::MaterializedView),
            "f" => Some(Self::ForeignTable),
            _ => None,
        }
    }

    /// What `drop`, `alter` and `comment on` call it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Table | Self::PartitionedTable => "table",
            Self::View => "view",
            Self::MaterializedView => "materialized view",
            Self::ForeignTable => "foreign table",
        }
    }

    pub fn is_table(self) -> bool {
        matches!(self, Self::Table | Self::PartitionedTable)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: Ident,
    /// The whole type as SQL, such as `numeric(12,2)`.
    pub data_type: String,
    pub type_oid: u32,
    /// The type's length or precision in PostgreSQL's encoding; -1 for none.
    pub type_modifier: i32,
    pub not_null: bool,
}

impl Session {
    /// `None` when there is no such table or view.
    pub fn kind_of(&self, relation: &Relation) -> Result<Option<RelationKind>> {
        let sql = "select relkind::text from pg_class where oid = to_regclass($1)";
        let found: Option<(String,)> = self.fetch_optional(sql, args![relation.to_string()])?;
        Ok(found.and_then(|(code,)| RelationKind::from_code(&code)))
    }

    /// Empty when the relation does not exist.
    pub fn columns(&self, relation: &Relation) -> Result<Vec<Column>> {
        let sql = "select attname::text, format_type(atttypid, atttypmod), atttypid, atttypmod, attnotnull
                   from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
                   order by attnum";
        let found: Vec<(String, String, Oid, i32, bool)> = self.fetch(sql, args![relation.to_string()])?;
        let column = |(name, data_type, Oid(type_oid), type_modifier, not_null): (String, _, _, _, _)| {
            Column { name: Ident::new(name), data_type, type_oid, type_modifier, not_null }
        };
        Ok(found.into_iter().map(column).collect())
    }

    /// The columns that a table made from `query` would have, without running it. It makes a temporary
    /// view, so a read-only transaction must use [`Session::fields`].
    pub fn describe(&self, query: &str) -> Result<Vec<Column>> {
        let probe = Relation::temporary("tidemark_described");
        self.rehearse(Isolation::ReadCommitted, || {
            self.batch(&format!("create temporary view {} as (\n{query}\n)", probe.name))?;
            self.columns(&probe)
        })
    }

    /// Creates those that are missing, so a role that may not create schemas can use the ones it has.
    pub fn ensure_schemas<'a>(&self, schemas: impl IntoIterator<Item = &'a Ident>) -> Result<()> {
        let wanted: Vec<&str> = schemas.into_iter().map(Ident::as_str).collect();
        let sql = "select distinct wanted from unnest($1::text[]) wanted
                   where not exists (select from pg_namespace where nspname = wanted::name)";
        for (missing,) in self.fetch::<(String,)>(sql, args![wanted])? {
            match self.attempt(|| self.batch(&format!("create schema if not exists {}", Ident::new(missing))))
            {
                // Another process made it at the same moment.
                Err(e)
                    if e.has_code(sqlstate::UNIQUE_VIOLATION) || e.has_code(sqlstate::DUPLICATE_SCHEMA) => {}
                other => drop(other?),
            }
        }
        Ok(())
    }
}
