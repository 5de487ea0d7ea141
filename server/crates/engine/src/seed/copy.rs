//! A file's rows on their way into `COPY`.

use tidemark_diagnostic::Result;
use tidemark_sheet::{Row, Table};
use tidemark_warehouse::Session;

/// Small enough that PostgreSQL works on one chunk while the next is read.
const CHUNK_BYTES: usize = 32 * 1024;

/// Runs `statement`, a `copy … from stdin`, with what `write` makes of each row.
pub(super) fn stream(
    session: &Session,
    statement: &str,
    sheet: &Table,
    mut write: impl FnMut(&Row, &mut Vec<u8>),
) -> Result<u64> {
    let (mut rows, mut has_ended) = (sheet.rows()?, false);
    session.copy_in(statement, || {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES + 1024);
        while !has_ended && chunk.len() < CHUNK_BYTES {
            match rows.advance()? {
                Some(row) => write(row, &mut chunk),
                None => has_ended = true,
            }
        }
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    })
}

/// Appends one line of `COPY`'s text format.
pub(super) fn push_line<'a>(chunk: &mut Vec<u8>, cells: impl Iterator<Item = Option<&'a str>>) {
    let needs_escape = |byte: &u8| *byte < b' ' || *byte == b'\\';
    for cell in cells {
        match cell.map(str::as_bytes) {
            None => chunk.extend_from_slice(b"\\N"),
            Some(bytes) if !bytes.iter().any(needs_escape) => chunk.extend_from_slice(bytes),
            Some(bytes) => {
                for byte in bytes {
                    match byte {
                        b'\n' => chunk.extend_from_slice(b"\\n"),
                        b'\r' => chunk.extend_from_slice(b"\\r"),
                        b'\t' => chunk.extend_from_slice(b"\\t"),
                        b'\\' => chunk.extend_from_slice(b"\\\\"),
                        _ => chunk.push(*byte),
                    }
                }
            }
        }
        chunk.push(b'\t');
    }
    chunk.pop();
    chunk.push(b'\n');
}
