//! Reads what the recorder wrote.

use std::collections::HashMap;

use serde::Deserialize;
use tidemark_diagnostic::{Result, secrets};
use tidemark_report::run::{Level, PlannedNode};
use tidemark_report::runs::{LogLine, NodeOutcome, RunFilter, RunNode, RunState, RunSummary};
use tidemark_warehouse::{Args, args};

use super::Scope;
use crate::Store;

const OUTCOME: &str = "run_id, node.status, node.finished_at as at, node.rows, node.failures,
                       extract(epoch from node.finished_at - node.started_at)::float8 as seconds";

impl Store {
    /// The project's runs on every target, newest first.
    pub fn runs(&self, scope: &Scope, filter: &RunFilter, limit: usize) -> Result<Vec<RunSummary>> {
        let RunFilter { state, schedule, search, before } = filter;
        self.runs_where(
            "project = $1 and ($2::text is null or state = $2) and ($3::text is null or schedule = $3 and scope = $4)
             and strpos(lower(command || ' ' || author), lower($5)) > 0 and ($6::bigint is null or id < $6)",
            args![scope.project(), state.map(RunState::as_str), schedule, scope.key(), search.trim(), before],
            limit,
        )
    }

    pub fn run(&self, scope: &Scope, id: i64) -> Result<Option<RunSummary>> {
        Ok(self.runs_where("project = $1 and id = $2", args![scope.project(), id], 1)?.pop())
    }

    /// Whether the run was made on this very target.
    pub fn is_in_scope(&self, scope: &Scope, id: i64) -> Result<bool> {
        Ok(!self.runs_where("scope = $1 and id = $2", args![scope.key(), id], 1)?.is_empty())
    }

    /// The last week's failed and interrupted runs whose command has not been run again, newest first.
    pub fn failed_runs(&self, scope: &Scope, limit: usize) -> Result<Vec<RunSummary>> {
        self.runs_where(
            "state in ('failed', 'interrupted') and id in (
                 select max(id) from tidemark.runs
                 where scope = $1 and queued_at > now() - interval '7 days' and state <> 'cancelled'
                   and finished_at is not null
                 group by command)",
            args![scope.key()],
            limit,
        )
    }

    pub(crate) fn runs_where(&self, condition: &str, args: Args, limit: usize) -> Result<Vec<RunSummary>> {
        let query = format!(
            "select id, command, author, origin, target, schedule, retry_of, state, queued_at, started_at,
                    finished_at, cancelled_by, tally, activity, error
             from tidemark.runs where {condition} order by id desc limit {limit}"
        );
        let mut runs: Vec<RunSummary> = self.read(&query, args)?;
        // A queued command is kept as it was given, since it has yet to run.
        for run in &mut runs {
            run.command = secrets::mask(&run.command).into_owned();
        }
        Ok(runs)
    }

    /// Empty until the run has selected its nodes.
    pub fn run_plan(&self, id: i64) -> Result<Vec<PlannedNode>> {
        const PLAN: &str = "select plan from tidemark.runs where id = $1 and plan is not null";
        Ok(self.json_rows(PLAN, args![id])?.pop().unwrap_or_default())
    }

    /// The nodes that have started or been skipped, in that order.
    pub fn run_nodes(&self, id: i64) -> Result<Vec<RunNode>> {
        self.read(
            "select unique_id, name, kind, status, started_at, finished_at, thread, message, rows, failures, error
             from tidemark.run_nodes where run_id = $1 order by started_at",
            args![id],
        )
    }

    pub fn run_node_sql(&self, id: i64, unique_id: &str) -> Result<Option<String>> {
        const SQL: &str = "select sql from tidemark.run_nodes where run_id = $1 and unique_id = $2";
        Ok(self
            .session
            .fetch_optional::<(Option<String>,)>(SQL, args![id, unique_id])?
            .and_then(|(sql,)| sql))
    }

    /// The last `limit` lines that contain `search`, with a line for each node's result among them.
    pub fn run_log(&self, id: i64, least: Level, search: &str, limit: usize) -> Result<Vec<LogLine>> {
        let query = format!(
            "select * from (
                 select at, line, level, unique_id, message from tidemark.run_log where run_id = $1
                 union all
                 select finished_at, null,
                        case when status in ('success', 'pass', 'no-op') then 'info'
                             when status in ('warn', 'skipped') then 'warn' else 'error' end,
                        unique_id::text collate \"default\",
                        concat(kind, ' ', name, ': ', coalesce(error ->> 'message', message, status))
                 from tidemark.run_nodes where run_id = $1 and status is not null
             ) lines
             where array_position(array['debug', 'info', 'warn', 'error'], level) > $2
               and strpos(lower(concat(unique_id, ' ', message)), lower($3)) > 0
             order by at desc, line desc limit {limit}"
        );
        let mut lines = self.read(&query, args![id, least as i32, search.trim()])?;
        lines.reverse();
        Ok(lines)
    }

    /// How each node last ended in a build or test, by unique id. Being skipped does not count.
    /// `only` names the nodes that are wanted, if not all are.
    pub fn latest_results(
        &self,
        scope: &Scope,
        only: Option<&[&str]>,
    ) -> Result<HashMap<String, NodeOutcome>> {
        #[derive(Deserialize)]
        struct Latest {
            unique_id: String,
            #[serde(flatten)]
            outcome: NodeOutcome,
        }
        let is_wanted = if only.is_some() { "unique_id in (select unnest($2))" } else { "$2 is null" };
        let query = format!(
            "select unique_id, {OUTCOME} from tidemark.latest_results node where scope = $1 and {is_wanted}"
        );
        let latest: Vec<Latest> = self.read(&query, args![scope.key(), only])?;
        Ok(latest.into_iter().map(|latest| (latest.unique_id, latest.outcome)).collect())
    }

    /// Changes whenever a run of the project is added or ends.
    pub fn runs_version(&self, scope: &Scope) -> Result<String> {
        const VERSION: &str =
            "select concat(max(id), ' ', count(finished_at)) from tidemark.runs where project = $1";
        Ok(self.session.fetch_one::<(String,)>(VERSION, args![scope.project()])?.0)
    }

    /// A node's last outcomes in builds and tests, newest first.
    pub fn node_history(&self, scope: &Scope, unique_id: &str, limit: usize) -> Result<Vec<NodeOutcome>> {
        let query = format!(
            "select {OUTCOME}
             from tidemark.run_nodes node join tidemark.runs run on run.id = run_id
             where scope = $1 and unique_id = $2 and builds and status <> 'skipped'
             order by run_id desc limit {limit}"
        );
        self.read(&query, args![scope.key(), unique_id])
    }
}
