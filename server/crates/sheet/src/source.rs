//! A file as a stream of records, which can be read any number of times.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use fs_err::File;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::Options;
use crate::lines::{Dialect, Lines, at_line};
use crate::workbook::Sheet;

const CHUNK: usize = 64 * 1024;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const OLD_OFFICE_MAGIC: &[u8] = b"\xD0\xCF\x11\xE0";

pub(crate) struct Source {
    path: PathBuf,
    stamp: (u64, Option<SystemTime>),
    pub encoding: &'static Encoding,
    pub sheet: Option<Sheet>,
}

impl Source {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let stamp = stamp_of(path)?;
        let mut start = Vec::new();
        File::open(path)?.take(4).read_to_end(&mut start)?;
        let (sheet, encoding) = match start.as_slice() {
            ZIP_MAGIC => (Some(Sheet::unpack(path, options.sheet.as_deref())?), UTF_8),
            OLD_OFFICE_MAGIC => {
                return Err(Diagnostic::new("this is an old .xls workbook, or one with a password")
                    .hint("save it as .xlsx without a password, or as CSV"));
            }
            _ => {
                let named = Encoding::for_bom(&start).map(|(marked, _)| marked).or(options.encoding);
                (None, named.map_or_else(|| ask_chardetng(path), Ok)?)
            }
        };
        Ok(Self { path: path.to_owned(), stamp, encoding, sheet })
    }

    pub fn records(&self, dialect: Dialect) -> Result<Records> {
        let file = File::open(self.sheet.as_ref().map_or(self.path.as_path(), Sheet::path))?;
        // UTF-8 is passed through, so that `csv` refuses a bad byte where a decoder would replace it.
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding).filter(|encoding| *encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        let csv = csv::ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(CHUNK)
            .from_reader(Lines::new(BufReader::with_capacity(CHUNK, text), dialect));
        Ok(Records { csv, sheet_width: self.sheet.as_ref().map(|sheet| sheet.width) })
    }

    pub fn check_unchanged(&self) -> Result<()> {
        if stamp_of(&self.path)? == self.stamp {
            return Ok(());
        }
        Err(Diagnostic::new("the file changed while it was being read").hint("load it again"))
    }
}

fn stamp_of(path: &Path) -> Result<(u64, Option<SystemTime>)> {
    let metadata = fs_err::metadata(path)?;
    if !metadata.is_file() {
        return Err(Diagnostic::new("this is a folder or a pipe, and not a file")
            .hint("save the rows in a file, and name that"));
    }
    Ok((metadata.len(), metadata.modified().ok()))
}

/// The detector is slow on anything but ASCII, so it is shown only the first of that.
fn ask_chardetng(path: &Path) -> Result<&'static Encoding> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut file, mut chunk, mut chunks_left) = (File::open(path)?, vec![0; CHUNK / 4], 3);
    while chunks_left > 0 {
        let length = file.read(&mut chunk)?;
        chunks_left -= u8::from(detector.feed(&chunk[..length], length == 0));
        if length == 0 {
            break;
        }
    }
    Ok(detector.guess(None, Utf8Detection::Allow))
}

type Decoded = DecodeReaderBytes<File, Vec<u8>>;

pub(crate) struct Records {
    csv: csv::Reader<Lines<BufReader<Decoded>>>,
    sheet_width: Option<usize>,
}

impl Records {
    /// Reads the next record, and returns its line or its row in the sheet.
    pub fn next(&mut self, record: &mut StringRecord) -> Result<Option<u64>> {
        let position = self.csv.position();
        let line = if self.sheet_width.is_some() { position.record() + 1 } else { position.line() };
        match self.csv.read_record(record).map_err(csv::Error::into_kind) {
            Ok(false) => Ok(None),
            Ok(true) => {
                if let Some(width) = self.sheet_width.filter(|_| !record.as_slice().is_empty()) {
                    (record.len()..width).for_each(|_| record.push_field(""));
                }
                Ok(Some(line))
            }
            Err(csv::ErrorKind::Io(error)) => Err(error.into()),
            Err(_) => Err(at_line(format!("line {line} is not UTF-8 text"), line)
                .hint("save the file as \"CSV UTF-8\", or name its `encoding`, such as `windows-1252`")),
        }
    }

    pub fn stray_quote(&self) -> Option<usize> {
        self.csv.get_ref().stray_quote()
    }
}
