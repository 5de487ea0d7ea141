//! Results as PostgreSQL's own text.

use std::str::FromStr;

use sqlx::postgres::{PgColumn, PgRow};
use sqlx::{Column, Row};
use tidemark_diagnostic::{Diagnostic, Result};

/// A column of a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub type_oid: u32,
}

impl Field {
    /// The name in `pg_type` of the types that are not simply text to Tidemark; `text` for the rest.
    pub fn type_name(&self) -> &'static str {
        match self.type_oid {
            16 => "bool",
            20 => "int8",
            21 => "int2",
            23 | 26 => "int4",
            114 => "json",
            700 => "float4",
            701 => "float8",
            1082 => "date",
            1083 => "time",
            1114 => "timestamp",
            1184 => "timestamptz",
            1186 => "interval",
            1700 => "numeric",
            3802 => "jsonb",
            1003 | 1009 | 1015 => "_text",
            1005 | 1007 => "_int4",
            1016 => "_int8",
            1000 => "_bool",
            1021 | 1022 => "_float8",
            1231 => "_numeric",
            _ => "text",
        }
    }
}

impl From<&PgColumn> for Field {
    fn from(column: &PgColumn) -> Self {
        Self { name: column.name().to_owned(), type_oid: column.type_info().oid().map_or(0, |oid| oid.0) }
    }
}

/// What one statement returned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    /// Empty when there are no rows; [`Session::table`](crate::Session::table) fills it in.
    pub fields: Vec<Field>,
    pub rows: Vec<Vec<Option<String>>>,
    /// The rows returned or written.
    pub affected: u64,
}

impl Rows {
    pub(crate) fn push(&mut self, row: &PgRow) -> sqlx::Result<()> {
        if self.rows.is_empty() {
            self.fields = row.columns().iter().map(Field::from).collect();
        }
        self.rows.push((0..row.len()).map(|at| row.try_get_unchecked(at)).collect::<sqlx::Result<_>>()?);
        Ok(())
    }

    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// `None` for NULL, and past the last row or column.
    pub fn text(&self, row: usize, column: usize) -> Option<&str> {
        self.rows.get(row)?.get(column)?.as_deref()
    }

    pub fn is_true(&self, row: usize, column: usize) -> bool {
        self.text(row, column) == Some("t")
    }

    pub fn parse<T: FromStr>(&self, row: usize, column: usize) -> Result<T> {
        let text = self.text(row, column);
        text.and_then(|text| text.parse().ok()).ok_or_else(|| {
            let name = self.fields.get(column).map_or("the result", |field| &field.name);
            Diagnostic::new(format!("PostgreSQL returned {} for {name}", text.unwrap_or("no value")))
        })
    }
}
