//! A second pass over a file, which yields its values as PostgreSQL and dbt spell them.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use tidemark_diagnostic::{Diagnostic, Result};
use unicode_normalization::UnicodeNormalization;

use crate::Table;
use crate::body::Body;
use crate::column::Spelling;
use crate::download::unguard;
use crate::moment::{self, Moment};
use crate::number;
use crate::profile::{as_boolean, is_null};
use crate::table::in_file;

pub struct Rows<'a> {
    table: &'a Table,
    body: Body<'a>,
    row: Row,
}

#[derive(Default)]
pub struct Row {
    /// Where it starts in the file.
    pub line: u64,
    text: String,
    cells: Vec<Option<Range<usize>>>,
}

impl Row {
    /// One for each of [`Table::columns`]; `None` is NULL.
    pub fn cells(&self) -> impl Iterator<Item = Option<&str>> {
        self.cells.iter().map(|range| self.text.get(range.clone()?))
    }
}

impl Rows<'_> {
    pub fn advance(&mut self) -> Result<Option<&Row>> {
        let Self { table, body, row } = self;
        loop {
            let Some((line, record)) = body.next().map_err(|error| in_file(error, &table.label))? else {
                table.source.check_unchanged().map_err(|error| in_file(error, &table.label))?;
                return Ok(None);
            };
            if table.is_ragged(record) {
                continue;
            }
            row.line = line;
            row.text.clear();
            row.cells.clear();
            for column in &table.columns {
                let raw = record.get(column.position).unwrap_or_default();
                let start = row.text.len();
                let has_value = spell(raw, column.spelling, table.tidy, &mut row.text);
                row.cells.push(has_value.then_some(start..row.text.len()));
            }
            return Ok(Some(row));
        }
    }
}

/// Appends the value of a cell, unless it is NULL. What cannot be read is left for PostgreSQL to judge.
fn spell(raw: &str, spelling: Spelling, tidy: bool, out: &mut String) -> bool {
    let (text, start) = (raw.trim(), out.len());
    if is_null(text) {
        return false;
    }
    let spelled = match spelling {
        Spelling::Text => {
            out.push_str(&if tidy { tidied(raw) } else { Cow::Borrowed(raw) });
            Some(())
        }
        Spelling::Plain => None,
        Spelling::Boolean => as_boolean(text).map(|word| out.push_str(word)),
        Spelling::Whole(mark) => number::read(text, mark, out).and_then(|_| {
            let (whole, fraction) = number::parts(&out[start..]);
            let end = fraction.is_empty().then_some(start + whole.len())?;
            out.truncate(end);
            Some(())
        }),
        Spelling::Decimal(mark) => match number::special(text) {
            Some(word) => {
                out.push_str(word);
                Some(())
            }
            None => number::read(text, mark, out).map(drop),
        },
        Spelling::Date(order) | Spelling::Timestamp(order) => Moment::read(text)
            .or_else(|| moment::from_serial(text))
            .and_then(|moment| moment.write(order, spelling == Spelling::Timestamp(order), out)),
    };
    if spelled.is_none() {
        out.truncate(start);
        out.push_str(text);
    }
    true
}

/// Without spaces around it, a download's formula guard, no-break spaces, or accents stored apart from
/// their letters.
pub(crate) fn tidied(raw: &str) -> Cow<'_, str> {
    let text = unguard(raw.trim()).trim();
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect()
}

impl Table {
    pub fn rows(&self) -> Result<Rows<'_>> {
        Ok(Rows { table: self, body: self.body()?, row: Row::default() })
    }

    /// Writes the table as a UTF-8 file that dbt reads too, with plain numbers and ISO dates.
    pub fn write_clean(&self, out: impl Write, delimiter: u8) -> Result<()> {
        let mut csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
        csv.write_record(self.columns.iter().map(|column| &column.name)).map_err(Diagnostic::new)?;
        let mut rows = self.rows()?;
        while let Some(row) = rows.advance()? {
            // Bare separators at the end of a file are not a row.
            let null = if row.text.is_empty() { "null" } else { "" };
            csv.write_record(row.cells().map(|cell| cell.unwrap_or(null))).map_err(Diagnostic::new)?;
        }
        Ok(csv.flush()?)
    }
}
