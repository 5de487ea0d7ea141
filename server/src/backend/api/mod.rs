//! `/api/v1`. It calls the same functions as the pages, and answers in types of its own, so that a
//! change to a page cannot alter it.

mod error;
mod project;
mod runs;
mod seeds;

use axum::Json;
use axum::extract::{self, OriginalUri};
use axum::http::StatusCode;
pub use error::ApiError;
use tidemark_app::Problem;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::Role;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{ContentBuilder, Ref, ResponseBuilder};

use super::access::{Route, Routes};
use super::{State, blocking};

pub const ROOT: &str = "/api/v1/";

type Answer<T> = Result<Json<T>, ApiError>;
type Server = extract::State<State>;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Tidemark",
        description = "Runs, nodes, freshness, comparisons and seeds of one served project."
    ),
    paths(
        runs::list,
        runs::start,
        runs::read,
        runs::nodes,
        runs::log,
        runs::cancel,
        runs::retry,
        runs::run_schedule,
        project::list_nodes,
        project::read_node,
        project::read_freshness,
        project::list_comparisons,
        project::read_comparison,
        seeds::upload_seed
    ),
    components(schemas(error::ErrorBody))
)]
struct Description;

pub fn routes() -> Routes {
    Routes::new()
        .get("/api/v1/openapi.json", Role::Viewer, async || Json(description()))
        .get("/api/v1/routes", Role::Admin, every_route)
        .get("/api/v1/runs", Role::Viewer, runs::list)
        .post("/api/v1/runs", Role::Operator, runs::start)
        .get("/api/v1/runs/{id}", Role::Viewer, runs::read)
        .get("/api/v1/runs/{id}/nodes", Role::Viewer, runs::nodes)
        .get("/api/v1/runs/{id}/log", Role::Analyst, runs::log)
        .post("/api/v1/runs/{id}/cancel", Role::Operator, runs::cancel)
        .post("/api/v1/runs/{id}/retry", Role::Operator, runs::retry)
        .post("/api/v1/schedules/{name}/runs", Role::Operator, runs::run_schedule)
        .get("/api/v1/nodes", Role::Viewer, project::list_nodes)
        .get("/api/v1/nodes/{unique_id}", Role::Viewer, project::read_node)
        .get("/api/v1/freshness", Role::Viewer, project::read_freshness)
        .get("/api/v1/comparisons", Role::Viewer, project::list_comparisons)
        .get("/api/v1/comparisons/{name}", Role::Viewer, project::read_comparison)
        .upload("/api/v1/seeds/{name}", Role::Operator, seeds::upload_seed)
        .get("/api/v1/{*unknown}", Role::Viewer, unknown)
        .post("/api/v1/{*unknown}", Role::Viewer, unknown)
}

fn description() -> utoipa::openapi::OpenApi {
    let mut description = Description::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description.security = Some(vec![SecurityRequirement::new("token", Vec::<String>::new())]);
    let body = ContentBuilder::new().schema(Some(Ref::from_schema_name("ErrorBody"))).build();
    let refusal =
        ResponseBuilder::new().description("Why it was refused").content("application/json", body).build();
    for operation in
        description.paths.paths.values_mut().flat_map(|path| [&mut path.get, &mut path.post]).flatten()
    {
        operation.responses.responses.insert("default".to_owned(), refusal.clone().into());
    }
    description
}

/// For checking, from outside, that each one turns away whom it should.
async fn every_route() -> Json<Vec<Route>> {
    let functions =
        leptos::server_fn::axum::server_fn_paths().map(|(path, _)| Route { method: "POST", path });
    Json(crate::web::routes().list.into_iter().chain(functions).collect())
}

async fn unknown(OriginalUri(uri): OriginalUri) -> ApiError {
    let diagnostic =
        Diagnostic::new(format!("{} takes no such request", uri.path())).hint("see /api/v1/openapi.json");
    ApiError { status: StatusCode::NOT_FOUND, diagnostic }
}

/// Runs a page's function on a blocking thread.
async fn ask<T: Send + 'static, E: Into<Problem>>(
    state: &State,
    work: impl FnOnce(&State) -> Result<T, E> + Send + 'static,
) -> Result<T, ApiError> {
    let state = state.clone();
    Ok(blocking(move || Ok(work(&state).map_err(Into::<Problem>::into))).await??)
}
