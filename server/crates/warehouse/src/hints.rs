//! Settings that steer PostgreSQL's planner, within a transaction.

use itertools::Itertools;
use tidemark_diagnostic::Result;

use crate::{Ident, Relation, Session};

impl Session {
    /// For the rest of a transaction that scans and joins whole tables. Compiling its long expressions
    /// takes more time than it saves, and a hash that spills makes a whole table spill with it.
    pub fn allow_large_queries(&self) {
        self.defer("set local jit = off");
        self.defer("set local parallel_tuple_cost = 0.001");
        self.defer(
            "select set_config('work_mem', '128MB', true) where pg_size_bytes(current_setting('work_mem')) < 2 ^ 27",
        );
    }

    /// Gives the planner a rough idea of a scratch table's `columns`, or of all if there are none. A full
    /// sample can take longer than the statement that it serves.
    pub fn glance_at(&self, table: &Relation, columns: &[Ident]) -> Result<()> {
        let listed = if columns.is_empty() {
            String::new()
        } else {
            format!("({})", columns.iter().unique().join(", "))
        };
        self.with_setting("default_statistics_target", "10", || {
            self.batch(&format!("analyze {table} {listed}")).map(drop)
        })
    }

    /// For statements that revisit a few keys. The planner would scan the whole table again, since it
    /// prices each row as a read from disk, though an earlier pass has just read it.
    pub fn favouring_indexes<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.with_setting("random_page_cost", "0.1", work)
    }

    /// For a join of a batch with a table that has an index for it. Unlike a merge join, which would follow
    /// the index through the whole table, probes read only pages that are about to be written.
    pub fn by_probing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.favouring_indexes(|| self.with_setting("enable_mergejoin", "off", work))
    }

    /// For joins that no index serves, of rows whose number the planner may take for one: a nested loop
    /// would take quadratic time.
    pub fn without_nested_loops<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.with_setting("enable_nestloop", "off", work)
    }

    /// For joins of the whole table with a few rows, which the planner may otherwise sort the table for.
    pub fn by_hashing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.without_nested_loops(|| self.with_setting("enable_mergejoin", "off", work))
    }

    fn with_setting<T>(&self, name: &str, value: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.defer(format!("set local {name} = {value}"));
        work().inspect(|_| self.defer(format!("set local {name} to default")))
    }
}
