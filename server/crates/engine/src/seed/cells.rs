//! Finds every cell that PostgreSQL refuses for its column's declared type. `COPY` names only the first.

use std::fmt::Write;

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::seed::{BadCell, BadCells};
use tidemark_sheet::{Table, excerpt};
use tidemark_warehouse::{Isolation, Relation, Session, literal};

use super::copy;

/// Whether an error of `COPY` is about a value.
pub(super) fn is_refusal(error: &Diagnostic) -> bool {
    error.code.as_deref().is_some_and(|code| code.starts_with("22") || code.starts_with("23"))
}

/// Each of `types`, which may be any column definition, as PostgreSQL spells it.
pub(super) fn canonical<'a>(session: &Session, types: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let probe = Relation::temporary("tidemark_seed_types");
    let columns = types.enumerate().map(|(at, data_type)| format!("c{at} {data_type}")).join(", ");
    session.rehearse(Isolation::ReadCommitted, || {
        session.batch(&format!("create table {probe} ({columns})"))?;
        Ok(session.columns(&probe)?.into_iter().map(|column| column.data_type).collect())
    })
}

pub(super) fn refused(session: &Session, sheet: &Table) -> Result<BadCells> {
    let types = canonical(session, sheet.columns.iter().map(|column| column.data_type.as_str()))?;
    let is_checked =
        |at: usize| sheet.columns[at].declared && types.get(at).is_some_and(|name| name != "text");
    let mut setup =
        "create temporary table tidemark_seed_cells (line bigint, place int, cell text);".to_owned();
    let mut branches = String::new();
    for (at, data_type) in types.iter().enumerate().filter(|(at, _)| is_checked(*at)) {
        // An assignment refuses text that is too long, where a cast would cut it.
        let _ = write!(branches, "when {at} then declare kept {data_type} := cell; begin end;");
    }
    if branches.is_empty() {
        return Ok(BadCells::default());
    }
    let body = format!(
        "begin case place {branches} end case; return true;
         exception when data_exception or integrity_constraint_violation then return false; end"
    );
    let _ = write!(
        setup,
        "create function pg_temp.tidemark_fits(place int, cell text) returns boolean language plpgsql as {}",
        literal(&body)
    );
    let found = session.rehearse(Isolation::ReadCommitted, || {
        session.batch(&setup)?;
        copy::text(session, &Relation::temporary("tidemark_seed_cells"), sheet, |row, chunk| {
            for (at, cell) in row.cells().enumerate().filter(|(at, cell)| cell.is_some() && is_checked(*at)) {
                copy::push_line(
                    chunk,
                    [Some(&*row.line.to_string()), Some(&*at.to_string()), cell].into_iter(),
                );
            }
        })?;
        session.query(&format!(
            "select line, place, cell, count(*) over () from tidemark_seed_cells
             where not pg_temp.tidemark_fits(place, cell) order by line, place limit {}",
            BadCells::KEPT
        ))
    })?;
    let mut cells = BadCells::default();
    for row in 0..found.rows.len() {
        let column = &sheet.columns[found.parse::<usize>(row, 1)?];
        cells.count = found.parse(row, 3)?;
        cells.first.push(BadCell {
            line: found.parse(row, 0)?,
            column: Some(column.name.clone()),
            value: excerpt(found.text(row, 2).unwrap_or_default()),
            reason: format!("does not fit the type {}", column.data_type),
        });
    }
    Ok(cells)
}
