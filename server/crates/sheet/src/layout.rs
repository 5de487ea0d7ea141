//! Finds a file's separator and header from its first rows.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use csv::StringRecord;
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::Options;
use crate::lines::Dialect;
use crate::profile::{as_number, is_value};
use crate::source::Source;

const SEPARATORS: &[u8] = b",;\t|";
const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 1_000_000;

pub(crate) struct Shape {
    pub dialect: Dialect,
    pub header_line: u64,
    /// Trimmed; some may be empty.
    pub header: Vec<String>,
    /// The first line of a title above the header.
    pub title: Option<String>,
    /// How many cells a row may have.
    pub widths: RangeInclusive<usize>,
    /// The line and text of a first row that holds units and no data.
    pub units: Option<(u64, String)>,
}

struct Row {
    line: u64,
    cells: StringRecord,
    after_blank: bool,
}

impl Row {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim).filter(|cell| !cell.is_empty())
    }

    fn cell(&self, position: usize) -> &str {
        self.cells.get(position).unwrap_or_default().trim()
    }

    /// A space after every separator, as in prose.
    fn is_spaced(&self) -> bool {
        self.filled().count() > 1
            && self.cells.iter().skip(1).all(|cell| cell.is_empty() || cell.starts_with(' '))
    }

    /// Years are the only numbers that head columns.
    fn could_be_header(&self) -> bool {
        let is_year = |cell: &str| cell.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
        self.filled().all(|cell| is_year(cell) || !is_value(cell)) && !self.filled().all(is_year)
    }
}

pub(crate) fn is_blank(record: &StringRecord) -> bool {
    record.as_slice().trim_start().is_empty()
}

/// The line that a chat or a README puts before and after a table.
pub(crate) fn is_fence(record: &StringRecord) -> bool {
    record.len() == 1 && record.as_slice().starts_with("```")
}

/// The first rows under one dialect, and which of them is the header.
struct Sample {
    dialect: Dialect,
    rows: Vec<Row>,
    header: usize,
    failure: Option<Diagnostic>,
}

impl Shape {
    pub fn find(source: &Source, options: &Options) -> Result<Self> {
        let named =
            if source.sheet.is_some() { Some(b',') } else { separator_line(source)?.or(options.delimiter) };
        let mut samples = Vec::new();
        for delimiter in named.as_ref().map_or(SEPARATORS, std::slice::from_ref) {
            let sample = Sample::take(source, Dialect { delimiter: *delimiter, padded: false }, options)?;
            let padded = source.sheet.is_none()
                && sample
                    .rows
                    .get(sample.header)
                    .is_some_and(|row| row.is_spaced() && !row.cells[0].ends_with(' '));
            samples.push(if padded {
                Sample::take(source, Dialect { padded, ..sample.dialect }, options)?
            } else {
                sample
            });
        }
        let best = samples.into_iter().rev().max_by_key(Sample::score);
        best.map_or(Err(None), Sample::into_shape).map_err(|failure| {
            failure.unwrap_or_else(|| match options.header_line {
                Some(line @ 2..) => Diagnostic::new(format!("there is no header on line {line} or after it"))
                    .hint("correct `header_line`"),
                _ => {
                    Diagnostic::new("the file is empty").hint("a seed needs at least a line of column names")
                }
            })
        })
    }
}

/// Excel's `sep=;`.
fn separator_line(source: &Source) -> Result<Option<u8>> {
    let mut first = StringRecord::new();
    source.records(Dialect { delimiter: 0, padded: false })?.next(&mut first)?;
    Ok(match first.as_slice().as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, rest @ ..] if separator.is_ascii() => {
            rest.iter().all(|byte| byte == separator).then_some(*separator)
        }
        _ => None,
    })
}

impl Sample {
    fn take(source: &Source, dialect: Dialect, options: &Options) -> Result<Self> {
        let mut records = source.records(dialect)?;
        let (mut rows, mut failure, mut bytes, mut after_blank) = (Vec::new(), None, 0, false);
        let mut cells = StringRecord::new();
        while rows.len() < SAMPLE_ROWS && bytes < SAMPLE_BYTES {
            let next = records.next(&mut cells).unwrap_or_else(|error| {
                failure = Some(error);
                None
            });
            let Some(line) = next else { break };
            let is_separator_line =
                line == 1 && cells.as_slice().len() <= 5 && cells[0].to_lowercase().starts_with("sep=");
            if is_blank(&cells) || is_fence(&cells) || is_separator_line || Some(line) < options.header_line {
                after_blank = true;
            } else {
                bytes += cells.as_slice().len() + cells.len();
                rows.push(Row { line, cells: cells.clone(), after_blank: std::mem::take(&mut after_blank) });
            }
        }
        let header = if options.header_line.is_some() { 0 } else { find_header(&rows, dialect.delimiter) };
        Ok(Self { dialect, rows, header, failure })
    }

    /// A separator must split the header and most rows. Then the most even rows win, then the widest.
    fn score(&self) -> Option<(usize, Reverse<usize>, usize)> {
        let (header, data) = self.rows.get(self.header..)?.split_first()?;
        let count =
            |wanted: &dyn Fn(usize) -> bool| data.iter().filter(|row| wanted(row.cells.len())).count();
        let (width, widths) = (header.cells.len(), widths(header, data));
        let even = (count(&|length| widths.contains(&length)) * 100).checked_div(data.len()).unwrap_or(100);
        (width > 1 && count(&|length| length > 1) * 2 >= data.len()).then_some((
            even,
            Reverse(self.header),
            width,
        ))
    }

    fn into_shape(self) -> Result<Shape, Option<Diagnostic>> {
        let (above, rest) = self.rows.split_at(self.header);
        let Some((header, data)) = rest.split_first() else { return Err(self.failure) };
        Ok(Shape {
            dialect: self.dialect,
            header_line: header.line,
            header: header.cells.iter().map(|name| name.trim().to_owned()).collect(),
            title: above.first().map(|row| row.filled().join(" ")),
            widths: widths(header, data),
            units: units_row(data).map(|row| (row.line, row.filled().join(", "))),
        })
    }
}

/// Separators at the end of the header may be missing from rows, or all rows may have more of them.
fn widths(header: &Row, data: &[Row]) -> RangeInclusive<usize> {
    let width = header.cells.len();
    let ends_empty = |row: &Row| row.cells.iter().skip(width).all(|cell| cell.trim().is_empty());
    match data.iter().map(|row| row.cells.len()).all_equal_value() {
        Ok(length) if length > width && data.iter().all(ends_empty) => length..=length,
        _ => {
            (0..width).rfind(|position| !header.cell(*position).is_empty()).map_or(width, |last| last + 1)
                ..=width
        }
    }
}

/// The first row, unless the rows before another are plainly a title, comments or group headings.
fn find_header(rows: &[Row], delimiter: u8) -> usize {
    let width = rows
        .iter()
        .map(|row| row.cells.len())
        .counts()
        .into_iter()
        .max_by_key(|(width, count)| (*count, *width));
    let is_comment = |row: &Row| {
        let is_narrow = width.is_some_and(|(width, _)| row.cells.len() != width) || row.filled().count() == 1;
        row.cell(0).starts_with('#')
            && is_narrow
            && (row.cell(0).starts_with("# ") || width.is_some_and(|(w, _)| w > 1))
    };
    let start = rows.iter().position(|row| !is_comment(row)).unwrap_or(0);
    let usual = rows
        .iter()
        .map(|row| row.filled().count())
        .counts()
        .into_iter()
        .max_by_key(|(filled, count)| (*count, *filled));
    let usual = usual.map_or(0, |(filled, _)| filled);
    let is_full = |row: &Row| row.filled().count() >= usual.max(2) && !is_comment(row);
    // Rows of prose have commas too; a full row followed by a blank line and a wider one is such a row.
    let is_preamble = |at: usize| {
        rows.get(at + 1).is_some_and(|next| {
            next.filled().count() > rows[at].filled().count() && (next.after_blank || rows[at].is_spaced())
        })
    };
    let found = (start..rows.len())
        .find(|at| is_full(&rows[*at]) && !(is_preamble(*at) && rows[*at + 1].could_be_header()));
    let Some(found) = found.filter(|found| rows[*found].could_be_header()) else { return start };
    let (header, data) = (&rows[found], &rows[found + 1..]);
    let heads_values = (0..header.cells.len()).any(|position| {
        let mut cells = data.iter().map(|row| row.cell(position)).filter(|cell| !cell.is_empty()).peekable();
        cells.peek().is_some() && cells.all(is_value)
    });
    let is_title = |row: &Row| match row.filled().collect_vec()[..] {
        _ if header.after_blank || is_comment(row) => true,
        // One word above unquoted commas or semicolons may head the file's only column.
        [only] if row.cells.len() == 1 => {
            let is_name =
                only.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
            heads_values || (!header.is_spaced() && (!is_name || b",\t".contains(&delimiter)))
        }
        [_] => !row.cell(0).is_empty() || row.cells.len() > 2,
        // A header whose first column has no name, as pandas writes it.
        ref filled if row.cell(0).is_empty() && filled.len() + 1 == row.cells.len() => false,
        _ => heads_values && (row.is_spaced() || row.cells.len() == header.cells.len()),
    };
    if rows[start..found].iter().all(is_title) { found } else { start }
}

/// A first row with a short word over some columns of numbers, and a gap where every other row has a value.
fn units_row(data: &[Row]) -> Option<&Row> {
    let (first, rest) = data.split_first().filter(|(_, rest)| rest.len() > 1)?;
    let column = |position| rest.iter().map(move |row| row.cell(position));
    let is_unit = |position| {
        let cell = first.cell(position);
        cell.chars().count() <= 12
            && !is_value(cell)
            && !crate::profile::is_null(cell)
            && column(position).all(|cell| as_number(cell).is_some())
    };
    let (gaps, filled): (Vec<_>, Vec<_>) =
        (0..first.cells.len()).partition(|position| first.cell(*position).is_empty());
    let has_odd_gap = gaps.into_iter().any(|position| column(position).all(|cell| !cell.is_empty()));
    (has_odd_gap && filled.into_iter().all(is_unit)).then_some(first)
}
