//! Snapshot runs, and what is kept to undo the last.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_report::snapshot::{Finding, Integrity, PastRun, Summary};
use tidemark_warehouse::{Relation, args};

use crate::Store;

const KEPT_RUNS: i64 = 100;

/// What a run did to its table, besides the versions that it opened and closed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Undo {
    /// Names the state in which the run left the table.
    pub fingerprint: String,
    pub created_table: bool,
    pub added_columns: Vec<String>,
    /// Each with the type that it had.
    pub widened_columns: Vec<(String, String)>,
}

#[derive(Debug, Deserialize)]
pub struct UndoableRun {
    pub id: i64,
    pub summary: Summary,
    pub undo: Undo,
}

#[derive(Debug, Deserialize)]
pub struct PreviousRun {
    pub ran_at: DateTime<Utc>,
    pub open_marker: Option<String>,
}

impl Store {
    /// Returns the run's id.
    pub fn add_snapshot_run(
        &self,
        table: &Relation,
        ran_at: DateTime<Utc>,
        summary: &Summary,
        open_marker: Option<&str>,
    ) -> Result<i64> {
        let sql = "
            with forgotten as (
                delete from tidemark.snapshot_runs where relation = $1 and undo is null and id <= (
                    select id from tidemark.snapshot_runs where relation = $1 order by id desc offset $5 limit 1))
            insert into tidemark.snapshot_runs (relation, ran_at, summary, open_marker)
            values ($1, $2, $3::json, $4) returning id";
        let values = args![table.to_string(), ran_at, Json(summary), open_marker, KEPT_RUNS];
        self.session.fetch_one::<(i64,)>(sql, values).map(|(id,)| id)
    }

    /// `query` gives the columns of [`Self::snapshot_changes`].
    pub fn add_snapshot_changes(&self, run: i64, query: &str) -> Result<()> {
        let sql = format!("insert into tidemark.snapshot_changes select {run}, * from ({query}) as changes");
        self.session.batch(&sql).map(drop)
    }

    /// A subquery with `change`, `opened_id`, `closed_id`, `valid_to_before` and `valid_to_after`.
    pub fn snapshot_changes(run: i64) -> String {
        format!("(select * from tidemark.snapshot_changes where run_id = {run})")
    }

    /// Makes `run` the one run of `table` that can be undone.
    pub fn keep_snapshot_undo(&self, table: &Relation, run: i64, undo: &Undo) -> Result<()> {
        self.forget_snapshot_undo(table)?;
        let sql = "update tidemark.snapshot_runs set undo = $2::json where id = $1";
        self.session.execute_with(sql, args![run, Json(undo)]).map(drop)
    }

    /// Marks the runs since `run` too: they wrote nothing, and only confirmed what is now undone.
    pub fn mark_snapshot_undone(&self, table: &Relation, run: i64) -> Result<()> {
        self.forget_snapshot_undo(table)?;
        let sql = "update tidemark.snapshot_runs set is_undone = true where relation = $1 and id >= $2";
        self.session.execute_with(sql, args![table.to_string(), run]).map(drop)
    }

    fn forget_snapshot_undo(&self, table: &Relation) -> Result<()> {
        let sql = "
            with forgotten as (
                update tidemark.snapshot_runs set undo = null where relation = $1 and undo is not null returning id)
            delete from tidemark.snapshot_changes where run_id in (select id from forgotten)";
        self.session.execute_with(sql, args![table.to_string()]).map(drop)
    }

    pub fn undoable_snapshot_run(&self, table: &Relation) -> Result<Option<UndoableRun>> {
        let sql =
            "select id, summary, undo from tidemark.snapshot_runs where relation = $1 and undo is not null";
        Ok(self.read(sql, args![table.to_string()])?.pop())
    }

    pub fn previous_snapshot_run(&self, table: &Relation) -> Result<Option<PreviousRun>> {
        let sql = "select ran_at, open_marker from tidemark.snapshot_runs
                   where relation = $1 and not is_undone order by id desc limit 1";
        Ok(self.read(sql, args![table.to_string()])?.pop())
    }

    pub fn save_snapshot_check(&self, table: &Relation, findings: &[Finding]) -> Result<()> {
        let sql = "insert into tidemark.snapshot_checks values ($1, clock_timestamp(), $2::json)
                   on conflict (relation) do update set checked_at = excluded.checked_at, findings = excluded.findings";
        self.session.execute_with(sql, args![table.to_string(), Json(findings)]).map(drop)
    }

    /// The latest check of each table, by its quoted name.
    pub fn snapshot_checks(&self) -> Result<HashMap<String, Integrity>> {
        let sql = "select relation, to_json(checked) from tidemark.snapshot_checks checked";
        let found = self.session.fetch::<(String, Json<Integrity>)>(sql, args![])?;
        Ok(found.into_iter().map(|(table, Json(check))| (table, check)).collect())
    }

    /// The latest first.
    pub fn snapshot_runs(&self, table: &Relation, limit: i64) -> Result<Vec<PastRun>> {
        let sql = "select id, ran_at, summary, undo is not null as is_undoable, is_undone
                   from tidemark.snapshot_runs where relation = $1 order by id desc limit $2";
        self.read(sql, args![table.to_string(), limit])
    }
}
