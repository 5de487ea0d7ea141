//! The CSV that people download to open in a spreadsheet.

use std::io::{self, Write};

/// A spreadsheet shows a cell that starts with this mark as text.
const GUARD: char = '\'';

/// Writes CSV that a spreadsheet opens as UTF-8 and in which no text becomes a formula.
///
/// Text that starts like a formula gets an apostrophe before it; negative numbers stay numbers.
/// Uploading the file as a seed takes the apostrophes off again.
pub struct SpreadsheetWriter<W: Write> {
    csv: csv::Writer<W>,
}

impl<W: Write> SpreadsheetWriter<W> {
    /// The `Content-Type` of what is written.
    pub const CONTENT_TYPE: &'static str = "text/csv; charset=utf-8";

    /// Starts a file with its row of column names.
    pub fn new(mut out: W, header: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        // Without a byte-order mark Excel assumes the local code page.
        out.write_all("\u{feff}".as_bytes())?;
        let csv = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out);
        let mut writer = Self { csv };
        writer.row(header.into_iter().map(Some))?;
        Ok(writer)
    }

    /// Writes one row. `None` is NULL, which becomes an empty cell.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> io::Result<()> {
        for cell in cells {
            let text = cell.as_ref().map_or("", AsRef::as_ref);
            if needs_guard(text) {
                self.csv.write_field(format!("{GUARD}{text}"))?;
            } else {
                self.csv.write_field(text)?;
            }
        }
        Ok(self.csv.write_record(None::<&[u8]>)?)
    }

    /// Flushes the file and returns what it was written to.
    pub fn finish(self) -> io::Result<W> {
        self.csv.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

/// Text that already looks guarded is guarded again, so that the guard can always be undone.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches(GUARD).trim_start();
    let starts_formula = bare.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    starts_formula && !(text.starts_with('-') && text.parse::<f64>().is_ok_and(f64::is_finite))
}

/// Takes off the apostrophe that [`SpreadsheetWriter`] put on.
pub(crate) fn unguard(text: &str) -> &str {
    text.strip_prefix(GUARD).filter(|rest| needs_guard(rest)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_numbers_are_not() {
        let mut writer = SpreadsheetWriter::new(Vec::new(), ["=a", "b", "c"]).unwrap();
        writer.row([Some("=1+1"), Some("-1.5"), None]).unwrap();
        writer.row([Some("\t@x"), Some("-2+3"), Some("a,\"b\"")]).unwrap();
        let text = String::from_utf8(writer.finish().unwrap()).unwrap();
        assert_eq!(text, "\u{feff}'=a,b,c\r\n'=1+1,-1.5,\r\n'\t@x,'-2+3,\"a,\"\"b\"\"\"\r\n");
    }
}
