//! One sqlx connection, driven from blocking code.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{AssertSqlSafe, Connection as _, Either, PgConnection};
use tidemark_diagnostic::Result;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::error::{cannot_connect, sqlstate};
use crate::{Rows, Settings};

/// A cancel request is lost when it arrives between two statements, so it is repeated.
const CANCEL_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) struct Connection {
    sqlx: PgConnection,
    runtime: BackgroundRuntime,
    options: PgConnectOptions,
    pub pid: i32,
    pub has_citus: bool,
    pub last_used: Instant,
}

/// Dropping a runtime waits for its threads, which is forbidden where the server drops a pool.
struct BackgroundRuntime(Option<Runtime>);

impl BackgroundRuntime {
    fn block_on<T>(&self, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
        self.0.as_ref().map_or(Err(sqlx::Error::PoolClosed), |runtime| runtime.block_on(work))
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
    pub fn open(settings: &Settings) -> Result<Self> {
        let options = settings.connect_options()?;
        let runtime =
            BackgroundRuntime(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?));
        let mut attempt = 0;
        loop {
            let error = match runtime.block_on(connect(&options, settings.connect_timeout)) {
                Ok((sqlx, pid, has_citus)) => {
                    return Ok(Self { sqlx, runtime, options, pid, has_citus, last_used: Instant::now() });
                }
                Err(error) => cannot_connect(&error, settings),
            };
            let may_pass =
                [sqlstate::CANNOT_CONNECT, sqlstate::CANNOT_CONNECT_NOW, sqlstate::TOO_MANY_CONNECTIONS];
            if attempt >= settings.retries || !may_pass.iter().any(|code| error.has_code(code)) {
                return Err(error);
            }
            std::thread::sleep(Duration::from_secs(u64::from(attempt.saturating_mul(attempt))));
            attempt += 1;
        }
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
        let Self { sqlx, runtime, options, pid, .. } = self;
        runtime.block_on(async {
            let mut work = pin!(work(sqlx));
            if let Some(mut cancel) = cancel {
                tokio::select! {
                    biased;
                    done = &mut work => return done,
                    _ = cancel.wait_for(|cancelled| *cancelled) => {}
                }
                loop {
                    if request_cancel(options, *pid).await.is_err() {
                        // Closing the socket is the only way left to stop the query.
                        return Err(sqlx::Error::Io(std::io::ErrorKind::ConnectionAborted.into()));
                    }
                    if let Ok(done) = tokio::time::timeout(CANCEL_INTERVAL, &mut work).await {
                        return done;
                    }
                }
            }
            work.await
        })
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

async fn connect(options: &PgConnectOptions, limit: Duration) -> sqlx::Result<(PgConnection, i32, bool)> {
    let mut sqlx = tokio::time::timeout(limit, handshake(options))
        .await
        .map_err(|_| std::io::Error::other(format!("no answer within {} s", limit.as_secs())))??;
    let sql = "select pg_backend_pid(), to_regclass('pg_catalog.pg_dist_partition') is not null";
    let found = run_batch(&mut sqlx, sql).await?.pop().unwrap_or_default();
    Ok((sqlx, found.parse(0, 0).unwrap_or_default(), found.is_true(0, 1)))
}

/// Like libpq, `prefer` does without TLS when its handshake fails, as it does on the version 1
/// certificate that Citus makes for itself.
async fn handshake(options: &PgConnectOptions) -> sqlx::Result<PgConnection> {
    match PgConnection::connect_with(options).await {
        Err(sqlx::Error::Io(error))
            if error.kind() == std::io::ErrorKind::InvalidData
                && matches!(options.get_ssl_mode(), PgSslMode::Prefer) =>
        {
            PgConnection::connect_with(&options.clone().ssl_mode(PgSslMode::Disable)).await
        }
        other => other,
    }
}

async fn request_cancel(options: &PgConnectOptions, pid: i32) -> sqlx::Result<()> {
    let (mut other, ..) = connect(options, Duration::from_secs(5)).await?;
    run_batch(&mut other, &format!("select pg_cancel_backend({pid})")).await?;
    other.close().await
}
