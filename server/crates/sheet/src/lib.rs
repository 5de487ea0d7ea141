//! Tables as people keep them: CSV, TSV, pasted cells and Excel workbooks. Knows no database.

mod download;

pub use download::SpreadsheetWriter;
