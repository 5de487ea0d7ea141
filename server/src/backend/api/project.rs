//! Reading nodes, freshness and comparisons.

use axum::Json;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use tidemark_app::Problem;
use tidemark_diagnostic::Result;
use tidemark_diagnostic::secrets::mask;
use tidemark_engine::{compare, freshness, relation_of};
use tidemark_project::{Project, Selection};
use tidemark_report::compare::{ComparedModel, Tally};
use tidemark_report::freshness::{SourceFreshness, Standing};
use tidemark_report::runs::NodeOutcome;
use tidemark_store::Store;
use utoipa::{IntoParams, ToSchema};

use super::error::{InPath, InQuery};
use super::{Answer, Server, ask};
use crate::backend::State;

#[derive(Serialize, ToSchema)]
pub struct Node {
    unique_id: String,
    name: String,
    resource_type: &'static str,
    description: String,
    tags: Vec<String>,
    relation: Option<String>,
    depends_on: Vec<String>,
    /// The documented ones.
    columns: Vec<Column>,
    /// How it last ended in a build or test; null if it never did, or the database cannot be read.
    last_result: Option<LastResult>,
}

#[derive(Serialize, ToSchema)]
struct Column {
    name: String,
    description: String,
}

#[derive(Serialize, ToSchema)]
struct LastResult {
    run_id: i64,
    /// As in `run_results.json`.
    status: &'static str,
    finished_at: DateTime<Utc>,
    seconds: f64,
    rows: Option<u64>,
    failures: Option<i64>,
}

fn describe(state: &State, project: &Project, nodes: &[&tidemark_project::Node]) -> Vec<Node> {
    let ids: Vec<&str> = nodes.iter().map(|node| node.unique_id.as_str()).collect();
    let read = |store: Store| store.latest_results(&state.scope(), Some(&ids)).ok();
    let mut latest = state.store().ok().flatten().and_then(read).unwrap_or_default();
    let last_result = |NodeOutcome { run_id, status, at, seconds, rows, failures }| LastResult {
        run_id,
        status: status.as_str(),
        finished_at: at,
        seconds,
        rows,
        failures,
    };
    let describe = |node: &tidemark_project::Node| Node {
        unique_id: node.unique_id.clone(),
        name: node.name.clone(),
        resource_type: node.kind.as_str(),
        description: mask(&node.description).into_owned(),
        tags: node.tags.clone(),
        relation: node.has_relation().then(|| mask(&relation_of(node).to_string()).into_owned()),
        depends_on: node.depends_on.iter().map(|parent| project.node(*parent).unique_id.clone()).collect(),
        columns: (node.columns.iter())
            .map(|column| Column {
                name: column.name.clone(),
                description: mask(&column.description).into_owned(),
            })
            .collect(),
        last_result: latest.remove(&node.unique_id).map(last_result),
    };
    nodes.iter().copied().map(describe).collect()
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Selector {
    /// As for `--select`. Write `+` as `%2B`.
    select: Option<String>,
    exclude: Option<String>,
}

/// List nodes
#[utoipa::path(get, path = "/api/v1/nodes", params(Selector),
    responses((status = OK, description = "The selected nodes", body = [Node])))]
pub async fn list_nodes(state: Server, query: InQuery<Selector>) -> Answer<Vec<Node>> {
    let Selector { select, exclude } = query?.0;
    let selection = Selection {
        select: Vec::from_iter(select),
        exclude: Vec::from_iter(exclude),
        ..Selection::default()
    };
    let list = move |state: &State| -> Result<_> {
        let project = state.workspace.engine().project;
        let nodes: Vec<_> =
            project.select(&selection)?.nodes.into_iter().map(|id| project.node(id)).collect();
        Ok(describe(state, &project, &nodes))
    };
    Ok(Json(ask(&state, list).await?))
}

/// Read one node
#[utoipa::path(get, path = "/api/v1/nodes/{unique_id}", params(("unique_id" = String, Path)),
    responses((status = OK, description = "The node", body = Node)))]
pub async fn read_node(state: Server, unique_id: InPath<String>) -> Answer<Node> {
    let unique_id = unique_id?.0;
    let read = move |state: &State| {
        let project = state.workspace.engine().project;
        let found = describe(state, &project, project.by_unique_id(&unique_id).as_slice()).pop();
        found.ok_or_else(|| Problem::not_found(format!("There is no node {unique_id}")))
    };
    Ok(Json(ask(&state, read).await?))
}

#[derive(Serialize, ToSchema)]
pub struct Source {
    unique_id: String,
    /// `fresh`, `late`, `stale`, `broken`, `check_outdated`, `never_checked` or `no_limit`.
    standing: &'static str,
    checked_at: Option<DateTime<Utc>>,
    loaded_at: Option<DateTime<Utc>>,
    warn_after_seconds: Option<f64>,
    error_after_seconds: Option<f64>,
    /// What is built on it, if it is in trouble.
    at_risk: Vec<String>,
}

impl Source {
    fn of(project: &Project, source: SourceFreshness) -> Self {
        let latest = source.history.last();
        Self {
            standing: match source.standing {
                Standing::Broken => "broken",
                Standing::Stale => "stale",
                Standing::Late => "late",
                Standing::CheckOutdated => "check_outdated",
                Standing::NeverChecked => "never_checked",
                Standing::NoLimit => "no_limit",
                Standing::Fresh => "fresh",
            },
            checked_at: latest.map(|check| check.checked_at),
            loaded_at: latest.and_then(|check| check.loaded_at),
            warn_after_seconds: source.limits.warn_after,
            error_after_seconds: source.limits.error_after,
            at_risk: freshness::at_risk(project, &source).into_iter().map(|node| node.unique_id).collect(),
            unique_id: source.unique_id,
        }
    }
}

/// Read the freshness of every source
#[utoipa::path(get, path = "/api/v1/freshness", responses((status = OK, description = "Worst first", body = [Source])))]
pub async fn read_freshness(state: Server) -> Answer<Vec<Source>> {
    let read = |state: &State| -> Result<_> {
        let engine = state.workspace.engine();
        Ok(freshness::latest(&engine)?
            .into_iter()
            .map(|source| Source::of(&engine.project, source))
            .collect())
    };
    Ok(Json(ask(&state, read).await?))
}

#[derive(Serialize, ToSchema)]
pub struct Comparison {
    unique_id: String,
    relation: String,
    key: Vec<String>,
    /// Null if the model was never compared.
    latest: Option<Verdict>,
}

#[derive(Serialize, ToSchema)]
struct Verdict {
    /// `equal`, `pending` or `drift`.
    #[serde(rename = "verdict")]
    outcome: &'static str,
    compared_at: DateTime<Utc>,
    /// False if a window or a filter limited it.
    whole_table: bool,
    /// The table has been rebuilt since.
    outdated: bool,
    equal: u64,
    drift: KeyCounts,
    pending: KeyCounts,
}

#[derive(Serialize, ToSchema)]
struct KeyCounts {
    missing: u64,
    changed: u64,
    extra: u64,
    duplicated: u64,
}

impl From<ComparedModel> for Comparison {
    fn from(ComparedModel { unique_id, relation, key, latest, .. }: ComparedModel) -> Self {
        let counts =
            |Tally { missing, changed, extra, duplicated }| KeyCounts { missing, changed, extra, duplicated };
        let latest = latest.map(|latest| Verdict {
            outcome: latest.verdict.as_str(),
            compared_at: latest.compared_at,
            whole_table: latest.scope.is_whole(),
            outdated: latest.outdated,
            equal: latest.equal,
            drift: counts(latest.drift),
            pending: counts(latest.pending),
        });
        Self { unique_id, relation, key, latest }
    }
}

/// Read the verdict on every incremental model
#[utoipa::path(get, path = "/api/v1/comparisons", responses((status = OK, description = "The models", body = [Comparison])))]
pub async fn list_comparisons(state: Server) -> Answer<Vec<Comparison>> {
    Ok(Json(ask(&state, compared_models).await?.into_iter().map(Comparison::from).collect()))
}

fn compared_models(state: &State) -> Result<Vec<ComparedModel>> {
    let engine = state.workspace.engine();
    Ok(compare::models(&engine.project, &compare::latest_verdicts(&engine)?))
}

/// Read the verdict on one incremental model
#[utoipa::path(get, path = "/api/v1/comparisons/{name}", params(("name" = String, Path)),
    responses((status = OK, description = "The model", body = Comparison)))]
pub async fn read_comparison(state: Server, name: InPath<String>) -> Answer<Comparison> {
    let name = name?.0;
    let found = ask(&state, compared_models)
        .await?
        .into_iter()
        .find(|model| model.name == name || model.unique_id == name);
    Ok(Json(found.ok_or_else(|| Problem::not_found(format!("There is no incremental model {name}")))?.into()))
}
