//! Streams of rows, in and out, by `COPY`.

use std::io::Write;

use futures::TryStreamExt;
use tidemark_diagnostic::Result;

use crate::Session;

impl Session {
    /// Runs a `copy … from stdin`, sending what `next_chunk` yields until it yields `None`.
    /// `next_chunk` must not use the database. Returns the number of rows.
    pub fn copy_in(&self, sql: &str, mut next_chunk: impl FnMut() -> Result<Option<Vec<u8>>>) -> Result<u64> {
        let mut refused = None;
        let copied = self.with_connection(sql, async |sqlx| {
            let mut copy = sqlx.copy_in_raw(sql).await?;
            loop {
                match next_chunk() {
                    Ok(Some(chunk)) => drop(copy.send(chunk).await?),
                    Ok(None) => return copy.finish().await,
                    Err(error) => {
                        refused = Some(error);
                        copy.abort("the input is faulty").await?;
                        return Err(sqlx::Error::InvalidArgument("the input of a COPY is faulty".into()));
                    }
                }
            }
        });
        refused.map_or(copied, Err)
    }

    /// Runs a `copy … to stdout` into `out`, one row for each write. `out` must neither use the
    /// database nor call tokio's `blocking_*` functions.
    pub fn copy_out(&self, sql: &str, out: &mut dyn Write) -> Result<()> {
        self.with_connection(sql, async |sqlx| {
            let mut rows = sqlx.copy_out_raw(sql).await?;
            while let Some(row) = rows.try_next().await? {
                // As an I/O error this also drops the connection, which ends the query.
                out.write_all(&row)?;
            }
            Ok(())
        })
    }
}
