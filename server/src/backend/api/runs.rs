//! Starting, watching and cancelling runs.

use std::time::{Duration, Instant};

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_app::Problem;
use tidemark_app::access::WriteNote;
use tidemark_app::runs::Runs;
use tidemark_app::schedules::Schedules;
use tidemark_report::access::Caller;
use tidemark_report::run::{Level, Status};
use tidemark_report::runs::{Origin, RunFilter, RunNode, RunState, RunSummary, Tally};
use utoipa::{IntoParams, ToSchema};

use super::error::{Error, InPath, InQuery, JsonBody};
use super::{Answer, ApiError, Server, ask};
use crate::backend::State;

const DEFAULT_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;
const LONGEST_WAIT: Duration = Duration::from_mins(1);
const LOOK_INTERVAL: Duration = Duration::from_millis(200);
/// The recorder bounds a log, so the API need not.
const EVERY_LINE: usize = u32::MAX as usize;

#[derive(Serialize, ToSchema)]
pub struct Run {
    id: i64,
    command: String,
    /// `queued`, `running`, `succeeded`, `failed`, `cancelled` or `interrupted`.
    state: &'static str,
    author: String,
    /// `terminal`, `page`, `schedule` or `api`.
    origin: &'static str,
    target: String,
    schedule: Option<String>,
    retry_of: Option<i64>,
    queued_at: DateTime<Utc>,
    started_at: Option<DateTime<Utc>>,
    finished_at: Option<DateTime<Utc>>,
    cancelled_by: Option<String>,
    nodes: NodeCounts,
    /// Why the command could not run. The errors of nodes are with the nodes.
    error: Option<Error>,
}

#[derive(Serialize, ToSchema)]
struct NodeCounts {
    planned: u32,
    /// Includes the failed, warned and skipped.
    finished: u32,
    failed: u32,
    warned: u32,
    skipped: u32,
}

impl From<RunSummary> for Run {
    fn from(run: RunSummary) -> Self {
        let Tally { planned, finished, failed, warned, skipped, .. } = run.tally;
        Self {
            id: run.id,
            command: run.command,
            state: run.state.as_str(),
            author: run.author,
            origin: run.origin.as_str(),
            target: run.target,
            schedule: run.schedule,
            retry_of: run.retry_of,
            queued_at: run.queued_at,
            started_at: run.started_at,
            finished_at: run.finished_at,
            cancelled_by: run.cancelled_by,
            nodes: NodeCounts { planned, finished, failed, warned, skipped },
            error: run.error.map(Error::from),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct NodeResult {
    unique_id: String,
    /// As in `run_results.json`; null until the node ends.
    status: Option<&'static str>,
    started_at: Option<DateTime<Utc>>,
    finished_at: Option<DateTime<Utc>>,
    rows: Option<u64>,
    failures: Option<i64>,
    message: Option<String>,
    error: Option<Error>,
}

impl From<RunNode> for NodeResult {
    fn from(node: RunNode) -> Self {
        let RunNode { unique_id, status, started_at, finished_at, rows, failures, message, error, .. } = node;
        let (status, error) = (status.map(Status::as_str), error.map(Error::from));
        Self { unique_id, status, started_at, finished_at, rows, failures, message, error }
    }
}

#[derive(Serialize, ToSchema)]
pub struct LogLine {
    at: DateTime<Utc>,
    /// `debug`, `info`, `warn` or `error`.
    #[schema(value_type = String)]
    level: Level,
    unique_id: Option<String>,
    message: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    /// A command line without `tidemark`.
    #[schema(example = "build --select +orders")]
    command: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    #[param(value_type = Option<String>)]
    state: Option<RunState>,
    schedule: Option<String>,
    /// Only runs older than this id, for the next page.
    before: Option<i64>,
    /// 50 by default, and at most 500.
    limit: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Waiting {
    /// Holds the answer back until the run ends or this many seconds, at most 60, have passed.
    wait: Option<u64>,
}

/// List runs, newest first
#[utoipa::path(get, path = "/api/v1/runs", operation_id = "list_runs", params(Listing),
    responses((status = OK, description = "One page", body = [Run])))]
pub async fn list(
    state: Server,
    Extension(caller): Extension<Caller>,
    query: InQuery<Listing>,
) -> Answer<Vec<Run>> {
    let Listing { state: only, schedule, before, limit } = query?.0;
    let filter = RunFilter { state: only, schedule, before, ..RunFilter::default() };
    let limit = limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE);
    let runs = ask(&state, move |state| Runs::list(state, &caller, &filter, limit)).await?;
    Ok(Json(runs.into_iter().map(Run::from).collect()))
}

/// Queue a command
///
/// While the same command is unfinished, its run is returned in place of a new one.
#[utoipa::path(post, path = "/api/v1/runs", operation_id = "start_run", request_body = NewRun,
    responses((status = ACCEPTED, description = "The run", body = Run)))]
pub async fn start(
    state: Server,
    Extension(caller): Extension<Caller>,
    Extension(note): Extension<WriteNote>,
    body: JsonBody<NewRun>,
) -> Result<Response, ApiError> {
    let command = body?.0.command;
    note.add(&command);
    accepted(&state, caller, move |state, caller| Ok(Runs::start(state, caller, &command, Origin::Api)?))
        .await
}

/// Read a run, or wait for its end
#[utoipa::path(get, path = "/api/v1/runs/{id}", operation_id = "read_run", params(("id" = i64, Path), Waiting),
    responses((status = OK, description = "The run", body = Run)))]
pub async fn read(
    state: Server,
    Extension(caller): Extension<Caller>,
    id: InPath<i64>,
    query: InQuery<Waiting>,
) -> Answer<Run> {
    let (id, started) = (id?.0, Instant::now());
    let wait = Duration::from_secs(query?.wait.unwrap_or(0)).min(LONGEST_WAIT);
    loop {
        let caller = caller.clone();
        let run = ask(&state, move |state| state.run_summary(&caller, id)).await?;
        if run.state.is_over() || started.elapsed() >= wait {
            return Ok(Json(run.into()));
        }
        tokio::time::sleep(LOOK_INTERVAL).await;
    }
}

/// Read a run's nodes, failures first
#[utoipa::path(get, path = "/api/v1/runs/{id}/nodes", operation_id = "read_run_nodes", params(("id" = i64, Path)),
    responses((status = OK, description = "Every planned node", body = [NodeResult])))]
pub async fn nodes(
    state: Server,
    Extension(caller): Extension<Caller>,
    id: InPath<i64>,
) -> Answer<Vec<NodeResult>> {
    let id = id?.0;
    let nodes = ask(&state, move |state| state.run_nodes(&caller, id)).await?;
    Ok(Json(nodes.into_iter().map(NodeResult::from).collect()))
}

/// Read a run's log
#[utoipa::path(get, path = "/api/v1/runs/{id}/log", operation_id = "read_run_log", params(("id" = i64, Path)),
    responses((status = OK, description = "Its lines, oldest first", body = [LogLine])))]
pub async fn log(state: Server, id: InPath<i64>) -> Answer<Vec<LogLine>> {
    let id = id?.0;
    let read = move |state: &State| {
        Ok::<_, Problem>(state.find_run(id)?.0.run_log(id, Level::Debug, "", EVERY_LINE)?)
    };
    let lines = ask(&state, read).await?.into_iter();
    Ok(Json(
        lines
            .map(|line| LogLine {
                at: line.at,
                level: line.level,
                unique_id: line.unique_id,
                message: line.message,
            })
            .collect(),
    ))
}

/// Cancel a run and its queries
#[utoipa::path(post, path = "/api/v1/runs/{id}/cancel", operation_id = "cancel_run", params(("id" = i64, Path)),
    responses((status = ACCEPTED, description = "The run, which may take a moment to stop", body = Run)))]
pub async fn cancel(
    state: Server,
    Extension(caller): Extension<Caller>,
    id: InPath<i64>,
) -> Result<Response, ApiError> {
    let id = id?.0;
    accepted(&state, caller, move |state, caller| Runs::cancel(state, caller, id).map(|()| id)).await
}

/// Queue the nodes of a run that did not succeed
#[utoipa::path(post, path = "/api/v1/runs/{id}/retry", operation_id = "retry_run", params(("id" = i64, Path)),
    responses((status = ACCEPTED, description = "The new run", body = Run)))]
pub async fn retry(
    state: Server,
    Extension(caller): Extension<Caller>,
    id: InPath<i64>,
) -> Result<Response, ApiError> {
    let id = id?.0;
    accepted(&state, caller, move |state, caller| Runs::retry(state, caller, id, Origin::Api)).await
}

/// Fire a schedule now
#[utoipa::path(post, path = "/api/v1/schedules/{name}/runs", params(("name" = String, Path)),
    responses((status = ACCEPTED, description = "The run of its first command, or the one under way", body = Run)))]
pub async fn run_schedule(
    state: Server,
    Extension(caller): Extension<Caller>,
    name: InPath<String>,
) -> Result<Response, ApiError> {
    let name = name?.0;
    accepted(&state, caller, move |state, caller| state.run_now(caller, &name, Origin::Api)).await
}

/// Answers with the run whose id `act` returns.
async fn accepted(
    state: &State,
    caller: Caller,
    act: impl FnOnce(&State, &Caller) -> Result<i64, Problem> + Send + 'static,
) -> Result<Response, ApiError> {
    let run = ask(state, move |state| state.run_summary(&caller, act(state, &caller)?)).await?;
    let location = [(header::LOCATION, format!("/api/v1/runs/{}", run.id))];
    Ok((StatusCode::ACCEPTED, location, Json(Run::from(run))).into_response())
}
