//! `/healthz`, for a load balancer or a supervisor.

use axum::http::StatusCode;
use axum::{Json, extract};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::backend::{State, blocking};

/// Anyone can ask, so all who do share one connection.
static TURN: Semaphore = Semaphore::const_new(1);

pub async fn check(extract::State(state): extract::State<State>) -> (StatusCode, Json<Value>) {
    let (turn, loads) = (TURN.acquire().await, state.workspace.errors().is_empty());
    let database = blocking(move || {
        let _turn = turn;
        state.own_session().query("select 1")
    });
    let (status, database) = match database.await {
        Ok(_) => (StatusCode::OK, "ok"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "unreachable"),
    };
    (status, Json(json!({"database": database, "project": if loads { "ok" } else { "has errors" }})))
}
