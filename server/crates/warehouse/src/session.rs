//! One connection, shared by everything that works on one node.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{
    Arguments, AssertSqlSafe, Encode, Executor, FromRow, PgConnection, Postgres, SqlSafeStr, Statement, Type,
};
use tidemark_diagnostic::{Context, Diagnostic, Result};

use crate::connection::{Connection, run_batch};
use crate::error::{cancelled, diagnose, sqlstate};
use crate::{Field, Rows, Warehouse};

/// Clones share the connection, which is taken on first use and returned, reset, with the last clone.
/// Outside [`Session::transaction`] each call commits by itself.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    warehouse: Warehouse,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    connection: Option<Connection>,
    /// Single statements that will travel with the next one.
    pub deferred: Vec<String>,
    /// The `begin` and the locks of the open transaction.
    pub opening: Vec<String>,
    /// How many transactions and savepoints are open.
    pub depth: usize,
    /// Set by an error in a transaction, after which PostgreSQL would turn a commit into a rollback.
    pub failure: Option<Diagnostic>,
    comment: Option<Comment>,
    listener: Option<Listener>,
}

type Listener = Box<dyn Fn(&str) + Send>;

struct Comment {
    text: String,
    append: bool,
}

/// Values for `$1`, `$2`…; build it with [`args!`](crate::args).
#[derive(Default)]
pub struct Args {
    values: PgArguments,
    error: Option<String>,
}

impl Args {
    pub fn bind<'a>(mut self, value: impl Encode<'a, Postgres> + Type<Postgres>) -> Self {
        if let Err(error) = self.values.add(value) {
            self.error = Some(error.to_string());
        }
        self
    }

    fn finish(self) -> Result<PgArguments> {
        self.error.map_or(Ok(self.values), |error| Err(Diagnostic::new(error).context("cannot send a value")))
    }
}

#[macro_export]
macro_rules! args {
    ($($value:expr),* $(,)?) => { $crate::Args::default()$(.bind($value))* };
}

impl Session {
    pub(crate) fn new(warehouse: Warehouse) -> Self {
        Self(Arc::new(Shared { warehouse, state: Mutex::default() }))
    }

    /// For further sessions that are cancelled together with this one.
    pub fn warehouse(&self) -> &Warehouse {
        &self.0.warehouse
    }

    /// Sends `text` as a comment with every unprepared statement from now on.
    pub fn set_comment(&self, text: &str, append: bool) {
        let text = format!("/* {} */", text.replace("*/", "* /").replace("/*", "/ *"));
        self.state().comment = Some(Comment { text, append });
    }

    /// Shows `listener` the unprepared statements from now on, as they are sent. It must not use this session.
    pub fn listen(&self, listener: impl Fn(&str) + Send + 'static) {
        self.state().listener = Some(Box::new(listener));
    }

    /// Runs any number of statements in one round trip, and returns the result of each.
    pub fn batch(&self, sql: &str) -> Result<Vec<Rows>> {
        if sql.contains('\0') {
            return Err(Diagnostic::new("SQL cannot contain a NUL character").hint("save the file as UTF-8"));
        }
        let mut state = self.state();
        let deferred = std::mem::take(&mut state.deferred);
        let mut text: String = deferred.iter().flat_map(|statement| [statement, ";\n"]).collect();
        match &state.comment {
            Some(Comment { text: comment, append: true }) => text.extend([sql, "\n", comment]),
            Some(Comment { text: comment, append: false }) => text.extend([comment, "\n", sql]),
            None => text.push_str(sql),
        }
        if let Some(listener) = &state.listener {
            listener(&text);
        }
        let has_citus = state.failure.is_none() && self.connected(&mut state)?.has_citus;
        let mut results = Vec::new();
        for request in if has_citus { crate::dialect::statements(&text) } else { vec![text.as_str()] } {
            results.extend(self.drive(&mut state, request, async |sqlx| run_batch(sqlx, request).await)?);
        }
        results.drain(..deferred.len().min(results.len()));
        Ok(results)
    }

    /// The result of the last statement.
    pub fn query(&self, sql: &str) -> Result<Rows> {
        Ok(self.batch(sql)?.pop().unwrap_or_default())
    }

    /// As [`Self::query`], and names the columns even when there are no rows.
    pub fn table(&self, sql: &str) -> Result<Rows> {
        let mut rows = self.query(sql)?;
        if rows.fields.is_empty() && rows.affected == 0 && sql.to_ascii_lowercase().contains("select") {
            // Several statements cannot be prepared; they then have no columns to name.
            rows.fields = self.attempt(|| self.fields(sql)).unwrap_or_default();
        }
        Ok(rows)
    }

    /// The single JSON value that `sql` returns.
    pub fn json<T: DeserializeOwned>(&self, sql: &str) -> Result<T> {
        let found = self.query(sql)?;
        serde_json::from_str(found.text(0, 0).unwrap_or_default()).context("cannot read PostgreSQL's answer")
    }

    /// The number of rows that the last statement wrote.
    pub fn execute(&self, sql: &str) -> Result<u64> {
        Ok(self.query(sql)?.affected)
    }

    /// Queues one statement of a transaction, to save a round trip. Its error comes from the next call.
    pub fn defer(&self, statement: impl Into<String>) {
        self.state().deferred.push(statement.into());
    }

    /// Runs one prepared statement, whose plan the connection keeps.
    pub fn fetch<T>(&self, sql: &str, args: Args) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, PgRow>,
    {
        let rows = self.fetch_rows(sql, args)?;
        rows.iter().map(|row| T::from_row(row).map_err(|error| diagnose(&error, sql))).collect()
    }

    fn fetch_rows(&self, sql: &str, args: Args) -> Result<Vec<PgRow>> {
        let query = sqlx::query_with(AssertSqlSafe(sql), args.finish()?);
        self.with_connection(sql, async |sqlx| query.fetch_all(sqlx).await)
    }

    pub fn fetch_optional<T>(&self, sql: &str, args: Args) -> Result<Option<T>>
    where
        T: for<'r> FromRow<'r, PgRow>,
    {
        Ok(self.fetch(sql, args)?.into_iter().next())
    }

    pub fn fetch_one<T>(&self, sql: &str, args: Args) -> Result<T>
    where
        T: for<'r> FromRow<'r, PgRow>,
    {
        self.fetch_optional(sql, args)?.ok_or_else(|| diagnose(&sqlx::Error::RowNotFound, sql))
    }

    /// As [`Self::execute`], for one prepared statement.
    pub fn execute_with(&self, sql: &str, args: Args) -> Result<u64> {
        let query = sqlx::query_with(AssertSqlSafe(sql), args.finish()?);
        Ok(self.with_connection(sql, async |sqlx| query.execute(sqlx).await)?.rows_affected())
    }

    /// The columns of a query, without running it. Works in a read-only transaction.
    pub fn fields(&self, sql: &str) -> Result<Vec<Field>> {
        // A text of its own keeps sqlx from answering with what it cached before a table changed.
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        let sql = format!("{sql}\n-- {}", COUNTER.fetch_add(1, Ordering::Relaxed));
        self.with_connection(&sql, async |sqlx| {
            let statement = sqlx.prepare(AssertSqlSafe(sql.as_str()).into_sql_str()).await?;
            Ok(statement.columns().iter().map(Field::from).collect())
        })
    }

    /// As `server_version_num`: 150004 is 15.4.
    pub fn server_version(&self) -> Result<u32> {
        Ok(self.connected(&mut self.state())?.server_version())
    }

    /// Whether the database has the Citus extension.
    pub fn has_citus(&self) -> Result<bool> {
        Ok(self.connected(&mut self.state())?.has_citus)
    }

    pub fn backend_pid(&self) -> Result<i32> {
        Ok(self.connected(&mut self.state())?.pid)
    }

    /// Lends out the sqlx connection. `sql` is the text that an error's position counts into.
    pub fn with_connection<T>(
        &self,
        sql: &str,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        if !self.state().deferred.is_empty() {
            self.batch("")?;
        }
        self.drive(&mut self.state(), sql, work)
    }

    pub(crate) fn state(&self) -> parking_lot::MutexGuard<'_, State> {
        self.0.state.lock()
    }

    /// Ends a transaction or savepoint, even after a failure or a cancel.
    pub(crate) fn undo(&self, state: &mut State, sql: &str) -> bool {
        let undone = state.connection.as_mut().is_some_and(|connection| connection.batch(sql).is_ok());
        if !undone {
            self.disconnect(state);
        }
        undone
    }

    fn disconnect(&self, state: &mut State) {
        if state.connection.take().is_some() {
            self.warehouse().release(None);
        }
    }

    fn connected<'a>(&self, state: &'a mut State) -> Result<&'a mut Connection> {
        let connection = state.connection.take().map_or_else(|| self.warehouse().acquire(), Ok)?;
        Ok(state.connection.insert(connection))
    }

    fn drive<T>(
        &self,
        state: &mut State,
        sql: &str,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Result<T> {
        if let Some(failure) = &state.failure {
            return Err(failure.clone());
        }
        let result = if self.warehouse().is_cancelled() {
            Err(cancelled())
        } else {
            self.connected(state).and_then(|connection| {
                connection.drive(Some(self.warehouse().cancellation()), work).map_err(|e| diagnose(&e, sql))
            })
        };
        result.map_err(|error| {
            let is_fatal = error.code.as_deref().is_some_and(|code| code.starts_with("57P"));
            if is_fatal || error.has_code(sqlstate::CONNECTION_LOST) {
                self.disconnect(state);
            }
            let error = if self.warehouse().is_cancelled() { cancelled() } else { error };
            if state.depth > 0 {
                state.failure = Some(error.clone());
            }
            error
        })
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(connection) = self.state.get_mut().connection.take() {
            self.warehouse.release(Some(connection));
        }
    }
}
