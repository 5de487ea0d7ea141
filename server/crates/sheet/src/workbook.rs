//! One sheet of an .xlsx workbook, unpacked into a temporary CSV file.

use std::io::{self, BufReader, Read};
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use chrono::NaiveTime;
use fs_err::File;
use tempfile::NamedTempFile;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::{MAX_COLUMNS, MAX_UNPACKED_BYTES};

/// Excel's own limit.
const MAX_ROWS: u32 = 1_048_576;
const MAX_CELLS: u64 = 50_000_000;

type Book = Xlsx<BufReader<File>>;

pub(crate) struct Sheet {
    csv: NamedTempFile,
    pub name: String,
    pub width: usize,
    /// Every visible sheet of the workbook.
    pub names: Vec<String>,
    /// The sheets that hold a table, when there are several and none was asked for.
    pub rivals: Vec<String>,
}

impl Sheet {
    pub fn unpack(path: &Path, wanted: Option<&str>) -> Result<Self> {
        check_unpacked_size(path)?;
        let mut book = Book::new(BufReader::new(File::open(path)?)).map_err(unreadable)?;
        let sheets = book.sheets_metadata().iter();
        let visible = sheets.filter(|s| s.visible == SheetVisible::Visible && s.typ == SheetType::WorkSheet);
        let names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
        let (name, rivals) = match wanted {
            Some(wanted) if book.sheet_names().iter().any(|name| name == wanted) => {
                (wanted.to_owned(), Vec::new())
            }
            Some(wanted) => {
                return Err(Diagnostic::new(format!("the workbook has no sheet called `{wanted}`"))
                    .hint(format!("its sheets are {}", names.join(", "))));
            }
            None => {
                let mut rivals = likeliest_sheets(&mut book, &names)?;
                let first = rivals.first().cloned().ok_or_else(|| unreadable("it has no visible sheet"))?;
                rivals.truncate(if rivals.len() > 1 { rivals.len() } else { 0 });
                (first, rivals)
            }
        };
        let csv = NamedTempFile::new()?;
        let width = write_csv(&mut book, &name, csv.as_file())?;
        Ok(Self { csv, name, width, names, rivals })
    }

    pub fn path(&self) -> &Path {
        self.csv.path()
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("this is not a workbook that can be read: {cause}"))
        .hint("save it as .xlsx or CSV")
}

fn too_large(what: String) -> Diagnostic {
    Diagnostic::new(what).hint("keep only the table in the workbook; bulk data belongs in a source")
}

/// The sizes that an archive states refuse most at once, but they can be wrong.
fn check_unpacked_size(path: &Path) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(path)?)).map_err(unreadable)?;
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let size = match part.size() {
            stated if stated > room => stated,
            _ => io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(unreadable)?,
        };
        room = room.checked_sub(size).ok_or_else(|| {
            too_large(format!("the workbook unpacks to more than {} MB", MAX_UNPACKED_BYTES / 1_000_000))
        })?;
    }
    Ok(())
}

/// Sheets with several rows of several cells; failing those, sheets with anything; failing those, the first.
fn likeliest_sheets(book: &mut Book, names: &[String]) -> Result<Vec<String>> {
    let mut ranked = Vec::new();
    for name in names {
        let mut cells = book.worksheet_cells_reader(name).map_err(unreadable)?;
        let mut rows = Vec::new();
        while rows.len() < 200
            && let Some(cell) = cells.next_cell().map_err(unreadable)?
        {
            if *cell.get_value() != DataRef::Empty {
                rows.push(cell.get_position().0);
            }
        }
        let wide_rows = rows.chunk_by(|a, b| a == b).filter(|row| row.len() > 1).count();
        let rank =
            if wide_rows > 1 || rows.len() >= 200 { 3 } else { wide_rows + usize::from(!rows.is_empty()) };
        ranked.push((rank, name.clone()));
    }
    let best = ranked.iter().map(|(rank, _)| *rank).max().unwrap_or(0);
    let sheets = ranked.into_iter().filter(|(rank, _)| *rank == best).map(|(_, name)| name);
    Ok(sheets.take(if best == 0 { 1 } else { usize::MAX }).collect())
}

/// Writes one record for each row of the sheet, empty ones too, and returns the widest row's width.
fn write_csv(book: &mut Book, name: &str, out: &std::fs::File) -> Result<usize> {
    let mut cells = book.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut csv = csv::WriterBuilder::new().flexible(true).from_writer(out);
    let (mut row, mut row_number, mut width, mut bytes) = (Vec::<String>::new(), 0, 0, 0);
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(unreadable)? {
        let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
        let text = cell_text(cell.get_value(), format.map_or("", |format| &format.format_code));
        let (number, column) = (cell.get_position().0, cell.get_position().1 as usize);
        if text.is_empty() {
            continue;
        }
        if number < row_number || number >= MAX_ROWS {
            return Err(unreadable("its rows are out of order"));
        }
        width = width.max(column + 1);
        bytes += text.len() as u64;
        if width > MAX_COLUMNS {
            return Err(too_large(format!(
                "row {} is wider than the limit of {MAX_COLUMNS} columns",
                number + 1
            )));
        }
        if u64::from(number) * width as u64 > MAX_CELLS || bytes > MAX_UNPACKED_BYTES {
            let (cells, megabytes) = (MAX_CELLS / 1_000_000, MAX_UNPACKED_BYTES / 1_000_000);
            return Err(too_large(format!(
                "the sheet has more than {cells} million cells or {megabytes} MB"
            )));
        }
        for _ in row_number..number {
            csv.write_record(row.drain(..)).map_err(Diagnostic::new)?;
        }
        row_number = number;
        row.resize(row.len().max(column + 1), String::new());
        row[column] = text;
    }
    csv.write_record(row).map_err(Diagnostic::new)?;
    csv.flush()?;
    Ok(width)
}

fn cell_text(value: &DataRef, format: &str) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Int(number) => with_zeros(number.to_string(), format),
        DataRef::Float(number) if number.fract() == 0.0 => with_zeros(number.to_string(), format),
        // Excel shows and exports 15 digits; those beyond are the noise of binary arithmetic.
        DataRef::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        DataRef::DateTime(moment) => moment_text(moment),
    }
}

/// A format such as `00000` is how a spreadsheet keeps the zeros of a postcode.
fn with_zeros(digits: String, format: &str) -> String {
    if format.len() > digits.len() && !digits.starts_with('-') && format.bytes().all(|byte| byte == b'0') {
        format!("{}{digits}", &format[digits.len()..])
    } else {
        digits
    }
}

fn moment_text(value: &ExcelDateTime) -> String {
    const LAST_DAY: f64 = 2_958_466.0;
    let days = value.as_f64();
    if value.is_duration() || (0.0..1.0).contains(&days) {
        let (sign, seconds) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400.0).round());
        let (hours, minutes) = ((seconds / 3600.0).floor(), (seconds / 60.0).floor() % 60.0);
        return format!("{sign}{hours:02}:{minutes:02}:{:02}", seconds % 60.0);
    }
    match (0.0..LAST_DAY).contains(&days).then(|| value.as_datetime()).flatten() {
        Some(moment) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
        Some(moment) => moment.to_string(),
        None => days.to_string(),
    }
}
