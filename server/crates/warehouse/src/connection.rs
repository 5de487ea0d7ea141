//! One sqlx connection, driven from blocking code.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Connection as _, Either, PgConnection};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::Rows;
use crate::connect::{Link, Server};

/// A cancel request is lost when it arrives between two statements, so it is repeated.
const CANCEL_INTERVAL: Duration = Duration::from_millis(250);
/// For a cancel or a ping. A firewall that has forgotten a connection answers nothing for minutes.
const ANSWER_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Connection {
    sqlx: PgConnection,
    runtime: BackgroundRuntime,
    server: Arc<Server>,
    pub pid: i32,
    pub has_citus: bool,
    pub last_used: Instant,
}

/// Dropping a runtime waits for its threads, which is forbidden where the server drops a pool.
pub(crate) struct BackgroundRuntime(Option<Runtime>);

impl BackgroundRuntime {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?)))
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> io::Result<T> {
        self.0.as_ref().map(|runtime| runtime.block_on(work)).ok_or(io::ErrorKind::NotConnected.into())
    }
}

impl Drop for BackgroundRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Connection {
    pub fn new(Link { sqlx, pid, has_citus }: Link, runtime: BackgroundRuntime, server: Arc<Server>) -> Self {
        Self { sqlx, runtime, server, pid, has_citus, last_used: Instant::now() }
    }

    /// Runs `reset`, and then the statements that a session starts with.
    pub fn set_up(&mut self, reset: &str) -> sqlx::Result<()> {
        self.batch(&format!("{reset}{}", self.server.setup)).map(drop)
    }

    pub fn answers(&mut self) -> bool {
        matches!(
            self.runtime.block_on(async { timeout(ANSWER_WAIT, self.sqlx.ping()).await }),
            Ok(Ok(Ok(())))
        )
    }

    pub fn server_version(&self) -> u32 {
        self.sqlx.server_version_num().unwrap_or_default()
    }

    /// Runs `work`, cancelling its query on the server once `cancel` turns true.
    pub fn drive<T>(
        &mut self,
        cancel: Option<watch::Receiver<bool>>,
        work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> sqlx::Result<T> {
        let Self { sqlx, runtime, server, pid, .. } = self;
        runtime.block_on(async {
            let mut work = pin!(work(sqlx));
            if let Some(mut cancel) = cancel {
                tokio::select! {
                    biased;
                    done = &mut work => return done,
                    _ = cancel.wait_for(|cancelled| *cancelled) => {}
                }
                loop {
                    if !matches!(timeout(ANSWER_WAIT, server.cancel(*pid)).await, Ok(Ok(()))) {
                        // Closing the socket is the only way left to stop the query.
                        return Err(sqlx::Error::Io(io::ErrorKind::ConnectionAborted.into()));
                    }
                    if let Ok(done) = timeout(CANCEL_INTERVAL, &mut work).await {
                        return done;
                    }
                }
            }
            work.await
        })?
    }

    /// For Tidemark's own short statements, which must run even after a cancel.
    pub fn batch(&mut self, sql: &str) -> sqlx::Result<Vec<Rows>> {
        self.drive(None, async |sqlx| run_batch(sqlx, sql).await)
    }
}

pub(crate) async fn run_batch(sqlx: &mut PgConnection, sql: &str) -> sqlx::Result<Vec<Rows>> {
    let mut stream = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_many(sqlx);
    let (mut results, mut current) = (Vec::new(), Rows::default());
    while let Some(step) = stream.try_next().await? {
        match step {
            Either::Left(done) => {
                results.push(Rows { affected: done.rows_affected(), ..std::mem::take(&mut current) });
            }
            Either::Right(row) => current.push(&row)?,
        }
    }
    Ok(results)
}
