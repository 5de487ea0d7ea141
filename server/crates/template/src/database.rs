//! What templates need from whoever runs them.

use tidemark_diagnostic::Result;

/// One node's connection and log.
pub trait Database: Send + Sync {
    /// Runs one or more statements and returns the result of the last.
    fn query(&self, sql: &str) -> Result<QueryResult>;

    /// Shows or records a message. An error stops the template, which is how `--warn-error` works.
    fn log(&self, level: LogLevel, message: &str) -> Result<()>;

    /// Opens a transaction unless one is open. `statement` asks for this by default; `run_query` does not.
    fn begin(&self) -> Result<()> {
        Ok(())
    }

    /// Answers `adapter.commit()`.
    fn commit(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogLevel {
    /// `log(…)`
    Debug,
    /// `log(…, info=true)`
    Info,
    /// `exceptions.warn(…)`
    Warn,
    /// `print(…)`
    Print,
}

#[derive(Debug, Clone, Default)]
pub struct QueryResult {
    pub columns: Vec<ResultColumn>,
    /// Cells in PostgreSQL's text format.
    pub rows: Vec<Vec<Option<String>>>,
    pub rows_affected: u64,
}

#[derive(Debug, Clone)]
pub struct ResultColumn {
    pub name: String,
    /// The type's name in `pg_type`, in either case: `int4`, `numeric`, `timestamptz`, `_text` or `text[]`.
    pub type_name: String,
}
