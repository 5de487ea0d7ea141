//! The events of a run that are yet to be written, and the one statement that writes them.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use tidemark_diagnostic::Result;
use tidemark_report::run::{Event, Level, NodeResult, PlannedNode};
use tidemark_report::runs::{LogLine, RunNode, Tally};
use tidemark_warehouse::args;

use super::text::{MAX_MESSAGE_BYTES, clean, clean_diagnostic, in_any_encoding, to_json};
use crate::Store;

const MAX_LOG_LINES: u32 = 20_000;
const MAX_SQL_BYTES: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Batch {
    plan: Option<Vec<PlannedNode>>,
    /// Sorted, so that two runs lock the latest results in one order.
    nodes: BTreeMap<String, NodeRow>,
    log: Vec<LogRow>,
    lines: u32,
    tally: Tally,
    /// The node that last started or reached a stage, and what it is doing.
    activity: Option<(String, String)>,
}

#[derive(Serialize)]
struct NodeRow {
    #[serde(flatten)]
    node: RunNode,
    sql: Option<String>,
}

#[derive(Serialize)]
struct LogRow {
    line: u32,
    #[serde(flatten)]
    entry: LogLine,
}

impl Batch {
    pub fn add(&mut self, event: Event, at: DateTime<Utc>) {
        match event {
            Event::Planned(plan) => {
                self.tally.planned = u32::try_from(plan.len()).unwrap_or(u32::MAX);
                self.plan = Some(plan);
            }
            Event::NodeStarted { unique_id, thread, at } => {
                let node = RunNode { started_at: Some(at), thread, ..RunNode::waiting(&unique_id) };
                self.activity = Some((unique_id.clone(), node.name.clone()));
                self.nodes.insert(unique_id, NodeRow { node, sql: None });
            }
            Event::Progress { unique_id, stage, steps } => {
                let steps = steps.map_or_default(|(done, all)| format!(" ({done} of {all})"));
                let doing = format!("{}: {stage}{steps}", RunNode::waiting(&unique_id).name);
                self.activity = Some((unique_id, clean(&doing, MAX_MESSAGE_BYTES)));
            }
            Event::NodeFinished(result) => self.add_result(*result),
            Event::Log { level, unique_id, message } => self.add_line(at, level, unique_id, &message),
            Event::Output(text) => self.add_line(at, Level::Info, None, &text),
        }
    }

    fn add_result(&mut self, result: NodeResult) {
        let NodeResult { unique_id, name, kind, status, thread, rows, failures, .. } = result;
        self.tally.count(&kind, status);
        self.activity.take_if(|(active, _)| *active == unique_id);
        let node = RunNode {
            unique_id: unique_id.clone(),
            name,
            kind,
            status: Some(status),
            started_at: Some(result.started_at),
            finished_at: Some(result.finished_at),
            thread,
            message: result.message.map(|message| clean(&message, MAX_MESSAGE_BYTES)),
            rows,
            failures,
            error: result.error.map(clean_diagnostic),
        };
        let sql = result.compiled_sql.map(|sql| clean(&sql, MAX_SQL_BYTES));
        self.nodes.insert(unique_id, NodeRow { node, sql });
    }

    fn add_line(&mut self, at: DateTime<Utc>, level: Level, unique_id: Option<String>, message: &str) {
        let (level, message) = match self.lines {
            ..MAX_LOG_LINES => (level, clean(message, MAX_MESSAGE_BYTES)),
            MAX_LOG_LINES => (Level::Warn, format!("only the first {MAX_LOG_LINES} lines are kept")),
            _ => return,
        };
        self.lines += 1;
        self.log.push(LogRow { line: self.lines, entry: LogLine { at, level, unique_id, message } });
    }

    /// Also serves as the run's heartbeat, and returns whether the run has been told to stop.
    /// After an error nothing is lost, and it can be called again.
    pub fn write(&mut self, store: &Store, id: i64, builds: bool) -> Result<bool> {
        let plan = self.plan.as_ref().map(to_json).transpose()?;
        let nodes = to_json(&self.nodes.values().collect::<Vec<_>>())?;
        let (tally, log) = (to_json(&self.tally)?, to_json(&self.log)?);
        let must_stop = in_any_encoding(|fit| {
            let activity = self.activity.as_ref().map(|(_, doing)| fit(doing));
            let args = args![id, builds, plan.as_deref().map(fit), &tally, activity, fit(&nodes), fit(&log)];
            store.session.fetch_optional::<(bool, String)>(WRITE, args)
        })?;
        self.plan = None;
        self.nodes.clear();
        self.log.clear();
        Ok(must_stop.is_some_and(|(must_stop, _)| must_stop))
    }
}

/// A queued run that was given up for dead stops, since its schedule may have fired again.
const WRITE: &str = "
    with run as (
        update tidemark.runs
        set builds = $2, plan = coalesce($3::json, plan), tally = $4::json, activity = $5,
            heartbeat_at = now(), heartbeat_pid = pg_backend_pid()
        where id = $1
        returning scope, cancelled_by is not null or (state = 'interrupted' and origin <> 'terminal') as must_stop
    ), nodes as (
        insert into tidemark.run_nodes
        select $1, unique_id, name, kind, status, started_at, finished_at, thread, message, rows, failures, error, sql
        from json_populate_recordset(null::tidemark.run_nodes, $6::json)
        on conflict (run_id, unique_id) do update
        set (name, kind, status, started_at, finished_at, message, rows, failures, error, sql) =
            (excluded.name, excluded.kind, excluded.status, excluded.started_at, excluded.finished_at,
             excluded.message, excluded.rows, excluded.failures, excluded.error, excluded.sql)
        returning unique_id, status, started_at, finished_at, message, rows, failures, error
    ), latest as (
        insert into tidemark.latest_results
        select scope, unique_id, $1, status, started_at, finished_at,
               coalesce(message, error ->> 'message'), rows, failures
        from nodes, run
        where $2 and status not in ('skipped', 'no-op')
        on conflict (scope, unique_id) do update
        set (run_id, status, started_at, finished_at, message, rows, failures) =
            (excluded.run_id, excluded.status, excluded.started_at, excluded.finished_at,
             excluded.message, excluded.rows, excluded.failures)
    ), log as (
        insert into tidemark.run_log
        select $1, line, at, level, unique_id, message
        from json_populate_recordset(null::tidemark.run_log, $7::json)
        on conflict do nothing
    )
    select must_stop, set_config('synchronous_commit', 'off', true) from run";
