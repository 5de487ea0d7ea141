//! Transactions, savepoints and advisory locks.

use md5::{Digest, Md5};
use tidemark_diagnostic::Result;

use crate::{Relation, Session, sqlstate};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Each statement sees what was committed before it, and so what a lock's last holder wrote.
    ReadCommitted,
    /// Every statement sees the same view of the database.
    RepeatableRead,
    /// One view of the database, in which only existing temporary tables can be written.
    ReadOnly,
}

impl Session {
    /// Commits when `work` succeeds and undoes it otherwise. Inside a transaction it is a savepoint.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction_with(Isolation::ReadCommitted, work)
    }

    /// A savepoint keeps the isolation of its transaction.
    pub fn transaction_with<T>(&self, isolation: Isolation, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin(isolation)?;
        let result = work().and_then(|value| self.commit().map(|()| value));
        self.end(result.is_ok());
        result
    }

    /// Runs `work` in a transaction or savepoint, and undoes it whatever comes of it.
    pub fn rehearse<T>(&self, isolation: Isolation, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin(isolation)?;
        let result = work();
        self.end(false);
        result
    }

    /// Runs `work` so that its failure does not spoil a transaction that is open.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.in_transaction() { self.transaction(work) } else { work() }
    }

    /// Commits the outermost transaction part of the way through its work, which then goes on outside
    /// one. It must be [resumed](Self::resume) before it ends. Does nothing inside a savepoint.
    pub fn pause(&self) -> Result<()> {
        if self.state().depth == 1 {
            self.commit()?;
            self.end(true);
        }
        Ok(())
    }

    /// Begins again after [`Self::pause`], and returns whether there was one.
    pub fn resume(&self) -> Result<bool> {
        if self.in_transaction() { Ok(false) } else { self.begin(Isolation::ReadCommitted).map(|()| true) }
    }

    pub fn in_transaction(&self) -> bool {
        self.state().depth > 0
    }

    /// Makes the rest of this transaction wait for every other that locked `relation` this way, in any
    /// process. The relation need not exist, and its readers are not held up.
    pub fn lock(&self, relation: &Relation) {
        self.open_with(format!("select pg_advisory_xact_lock({})", lock_key(relation)));
    }

    /// A project's own SQL may have ended the transaction with a `commit`. If so, begins another and
    /// takes its locks again.
    pub fn ensure_open(&self) -> Result<()> {
        self.mark("savepoint tidemark; release tidemark")
    }

    fn mark(&self, savepoint: &str) -> Result<()> {
        match self.batch(savepoint) {
            Err(error) if error.has_code(sqlstate::NO_TRANSACTION) && self.state().depth == 1 => {
                let opening = self.state().opening.clone();
                self.state().failure = None;
                self.state().deferred = opening;
                self.batch(savepoint).map(drop)
            }
            other => other.map(drop),
        }
    }

    fn open_with(&self, statement: String) {
        self.defer(&statement);
        self.state().opening.push(statement);
    }

    fn begin(&self, isolation: Isolation) -> Result<()> {
        if self.in_transaction() {
            self.mark("savepoint tidemark")?;
        } else {
            let begin = match isolation {
                Isolation::ReadCommitted => "begin isolation level read committed",
                Isolation::RepeatableRead => "begin isolation level repeatable read",
                Isolation::ReadOnly => "begin isolation level repeatable read read only",
            };
            self.state().opening.clear();
            self.open_with(begin.into());
        }
        self.state().depth += 1;
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let is_savepoint = self.state().depth > 1;
        self.batch(if is_savepoint { "release tidemark" } else { "commit" }).map(drop)
    }

    fn end(&self, committed: bool) {
        let mut state = self.state();
        state.depth = state.depth.saturating_sub(1);
        if committed {
            return;
        }
        state.deferred.clear();
        let is_outermost = state.depth == 0;
        let undo = if is_outermost { "rollback" } else { "rollback to tidemark; release tidemark" };
        if self.undo(&mut state, undo) || is_outermost {
            state.failure = None;
        } else if state.failure.is_none() {
            state.failure = Some(crate::error::lost());
        }
    }
}

fn lock_key(relation: &Relation) -> i64 {
    let digest = Md5::digest(format!("tidemark {relation}"));
    digest.iter().take(7).fold(0, |key, byte| key << 8 | i64::from(*byte))
}
