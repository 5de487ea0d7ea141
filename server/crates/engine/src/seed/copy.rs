//! A file's rows on their way into `COPY`.

use chrono::{Datelike, NaiveDate};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_sheet::{Column, Row, Table};
use tidemark_warehouse::{Relation, Session};

/// Small enough that PostgreSQL works on one chunk while the next is read.
const CHUNK_BYTES: usize = 32 * 1024;
const BINARY_START: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const BINARY_END: &[u8] = b"\xff\xff";
/// PostgreSQL counts days from 2000-01-01, and chrono from the year 1.
const DAYS_BEFORE_2000: i32 = 730_120;

/// Copies every row into `table`, whose columns are the sheet's. `on_row` is called for each.
pub(super) fn rows(
    session: &Session,
    table: &Relation,
    sheet: &Table,
    mut on_row: impl FnMut(),
) -> Result<u64> {
    let Some(formats) = sheet.columns.iter().map(Binary::of).collect::<Option<Vec<_>>>() else {
        return text(session, table, sheet, |row, chunk| {
            on_row();
            push_line(chunk, row.cells());
        });
    };
    let statement = format!("copy {table} from stdin (format binary)");
    stream(session, &statement, sheet, [BINARY_START, BINARY_END], |row, chunk| {
        on_row();
        chunk.extend(i16::try_from(formats.len()).ok()?.to_be_bytes());
        formats.iter().zip(row.cells()).try_for_each(|(format, cell)| format.push(cell, chunk))
    })
}

/// Copies into `table` the lines that `write` makes of each row with [`push_line`].
pub(super) fn text(
    session: &Session,
    table: &Relation,
    sheet: &Table,
    mut write: impl FnMut(&Row, &mut Vec<u8>),
) -> Result<u64> {
    stream(session, &format!("copy {table} from stdin"), sheet, [b"", b""], |row, chunk| {
        write(row, chunk);
        Some(())
    })
}

fn stream(
    session: &Session,
    statement: &str,
    sheet: &Table,
    [mut start, end]: [&[u8]; 2],
    mut write: impl FnMut(&Row, &mut Vec<u8>) -> Option<()>,
) -> Result<u64> {
    let (mut rows, mut has_ended) = (sheet.rows()?, false);
    session.copy_in(statement, || {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES + 1024);
        chunk.extend_from_slice(std::mem::take(&mut start));
        while !has_ended && chunk.len() < CHUNK_BYTES {
            if let Some(row) = rows.advance()? {
                let changed =
                    || Diagnostic::new(format!("line {} changed while the file was being read", row.line));
                write(row, &mut chunk).ok_or_else(changed)?;
            } else {
                chunk.extend_from_slice(end);
                has_ended = true;
            }
        }
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    })
}

/// Appends one line of `COPY`'s text format.
pub(super) fn push_line<'a>(chunk: &mut Vec<u8>, cells: impl Iterator<Item = Option<&'a str>>) {
    for cell in cells {
        for byte in cell.unwrap_or_default().bytes() {
            match byte {
                b'\n' => chunk.extend_from_slice(b"\\n"),
                b'\r' => chunk.extend_from_slice(b"\\r"),
                b'\t' => chunk.extend_from_slice(b"\\t"),
                b'\\' => chunk.extend_from_slice(b"\\\\"),
                _ => chunk.push(byte),
            }
        }
        chunk.extend_from_slice(if cell.is_some() { b"\t" } else { b"\\N\t" });
    }
    chunk.pop();
    chunk.push(b'\n');
}

/// The types whose binary form is simple. PostgreSQL takes it in nearly twice as fast as text.
#[derive(Clone, Copy)]
enum Binary {
    Text,
    Integer,
    Bigint,
    Double,
    Boolean,
    Date,
}

impl Binary {
    fn of(column: &Column) -> Option<Self> {
        match column.data_type.as_str() {
            "text" => Some(Self::Text),
            // Only PostgreSQL knows all that a declared type accepts.
            _ if column.declared => None,
            "integer" => Some(Self::Integer),
            "bigint" => Some(Self::Bigint),
            "double precision" => Some(Self::Double),
            "boolean" => Some(Self::Boolean),
            "date" => Some(Self::Date),
            _ => None,
        }
    }

    fn push(self, cell: Option<&str>, chunk: &mut Vec<u8>) -> Option<()> {
        let Some(cell) = cell else {
            chunk.extend((-1_i32).to_be_bytes());
            return Some(());
        };
        let mut push = |bytes: &[u8]| {
            chunk.extend(i32::try_from(bytes.len()).ok()?.to_be_bytes());
            chunk.extend_from_slice(bytes);
            Some(())
        };
        match self {
            Self::Text => push(cell.as_bytes()),
            Self::Integer => push(&cell.parse::<i32>().ok()?.to_be_bytes()),
            Self::Bigint => push(&cell.parse::<i64>().ok()?.to_be_bytes()),
            Self::Double => push(&cell.parse::<f64>().ok()?.to_be_bytes()),
            Self::Boolean => push(&[cell.parse::<bool>().ok()?.into()]),
            Self::Date => {
                let [year, month, day] = [0..4, 5..7, 8..10].map(|part| cell.get(part)?.parse::<u16>().ok());
                let date = NaiveDate::from_ymd_opt(year?.into(), month?.into(), day?.into())?;
                push(&(date.num_days_from_ce() - DAYS_BEFORE_2000).to_be_bytes())
            }
        }
    }
}
