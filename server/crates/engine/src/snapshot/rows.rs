//! Pages of changed rows, for showing.

use itertools::Itertools;
use tidemark_diagnostic::{Context, Result};
use tidemark_report::snapshot::{Cells, Change, Changes, Counts, PAGE_ROWS, RowChange, Slice};
use tidemark_warehouse::{Column, Rows, Session};

use super::table::Table;

/// A row's values as one JSON array of texts.
pub(super) fn cells<'a>(alias: &str, columns: impl IntoIterator<Item = &'a Column>) -> String {
    pack(columns.into_iter().map(|column| format!("{alias}.{}", column.name)))
}

pub(super) fn pack(values: impl IntoIterator<Item = String>) -> String {
    format!(
        "to_json(array[{}]::text[])::text",
        values.into_iter().map(|value| format!("({value})::text")).join(", ")
    )
}

pub(super) fn unpack(rows: &Rows, row: usize, column: usize) -> Result<Option<Cells>> {
    rows.text(row, column).map(serde_json::from_str).transpose().context("cannot read a row")
}

pub(super) fn names<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Vec<String> {
    columns.into_iter().map(|column| column.name.as_str().to_owned()).collect()
}

pub(super) fn page(number: u32) -> String {
    format!("limit {PAGE_ROWS} offset {}", u64::from(number) * PAGE_ROWS)
}

/// `changes` has a `tidemark_change` for each key.
pub(super) fn count(session: &Session, changes: &str) -> Result<Counts> {
    let found =
        session.query(&format!("select tidemark_change, count(*) from ({changes}) as changes group by 1"))?;
    let mut counts = Counts::default();
    for row in 0..found.rows.len() {
        if let Some(change) = found.text(row, 0).and_then(Change::parse) {
            counts.add(change, found.parse(row, 1)?);
        }
    }
    Ok(counts)
}

/// `changes` gives the keys, `tidemark_change`, and [`cells`] as `tidemark_before` and `tidemark_after`.
pub(super) fn read(
    table: &Table,
    changes: &str,
    columns: Vec<String>,
    counts: Counts,
    slice: Slice,
) -> Result<Changes> {
    let wanted = slice.change.map_or("is not null".into(), |change| format!("= '{}'", change.as_str()));
    let found = table.session.query(&format!(
        "select tidemark_change, {}, tidemark_before, tidemark_after from ({changes}) as changes
         where tidemark_change {wanted} order by {}, tidemark_before {}",
        table.settings.key_label("changes"),
        table.settings.keys_of("changes"),
        page(slice.page),
    ))?;
    let row = |row| {
        let change = found.text(row, 0).and_then(Change::parse).unwrap_or(Change::Changed);
        let before = unpack(&found, row, 2)?.filter(|_| change != Change::New);
        let after = unpack(&found, row, 3)?.filter(|_| change != Change::Deleted);
        Ok(RowChange { change, key: found.parse(row, 1)?, before, after })
    };
    Ok(Changes { counts, columns, rows: (0..found.rows.len()).map(row).collect::<Result<_>>()? })
}
