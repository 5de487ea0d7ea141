//! Tables as people keep them: CSV, TSV, pasted cells and Excel workbooks. Knows no database.
//!
//! [`Table::read`] goes through a file once to learn its layout and types, and [`Table::rows`] goes
//! through it again to yield its values. Neither holds more than a row at a time.

mod body;
mod column;
mod download;
mod layout;
mod lines;
mod moment;
mod number;
mod options;
mod profile;
mod rows;
mod source;
mod survey;
mod table;
mod workbook;

pub use column::Column;
pub use download::SpreadsheetWriter;
pub use options::{KnownColumn, Options};
pub use rows::{Row, Rows};
pub use table::Table;

/// PostgreSQL's own limit.
pub const MAX_COLUMNS: usize = 1600;
pub const MAX_ROW_BYTES: usize = 16_000_000;
pub const MAX_UNPACKED_BYTES: u64 = 500_000_000;

/// A value as a message shows it: on one line, and short.
pub fn excerpt(value: &str) -> String {
    const SHOWN: usize = 80;
    let printable = value.chars().map(|c| if c.is_control() { ' ' } else { c });
    printable.take(SHOWN).chain(value.chars().nth(SHOWN).map(|_| '…')).collect()
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
