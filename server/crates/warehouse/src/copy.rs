//! Sends a stream of rows by `COPY`.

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
}
