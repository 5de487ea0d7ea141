//! Tidemark's own tables, in the schema `tidemark` of the target database.
//!
//! Each area adds its queries to [`Store`] in a module of its own.

pub mod access;
pub mod alerts;
pub mod compare;
pub mod freshness;
pub mod relations;
pub mod runs;
pub mod schedules;
mod schema;
pub mod seeds;
pub mod snapshots;

use serde::de::DeserializeOwned;
use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_warehouse::{Args, Session};

/// A session on a database whose store is known to be up to date.
///
/// Its queries run on that session, so bookkeeping commits or rolls back with the session's transaction.
#[derive(Clone)]
pub struct Store {
    session: Session,
}

impl Store {
    /// Costs one query when the store is up to date. Otherwise it is created or upgraded, apart from
    /// any transaction that is open on `session`, which a failure does not spoil.
    pub fn open(session: &Session) -> Result<Self> {
        schema::prepare(session)?;
        Ok(Self { session: session.clone() })
    }

    /// As [`Self::open`], for readers: `None` where there is no store, and none is created.
    pub fn open_existing(session: &Session) -> Result<Option<Self>> {
        if schema::exists(session)? { Self::open(session).map(Some) } else { Ok(None) }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Reads each row of `query` into the value whose fields its columns name.
    fn read<T: DeserializeOwned + 'static>(&self, query: &str, args: Args) -> Result<Vec<T>> {
        self.json_rows(&format!("with found as ({query}) select to_json(found) from found"), args)
    }

    /// Reads a query whose one column is JSON.
    fn json_rows<T: DeserializeOwned + 'static>(&self, sql: &str, args: Args) -> Result<Vec<T>> {
        Ok(self.session.fetch::<(Json<T>,)>(sql, args)?.into_iter().map(|(Json(value),)| value).collect())
    }
}
