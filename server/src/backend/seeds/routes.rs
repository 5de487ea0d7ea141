//! Files on their way in and out.

use axum::Json;
use axum::body::Body;
use axum::extract::{self, Path, Query};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use futures::TryStreamExt;
use serde::Deserialize;
use tempfile::NamedTempFile;
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_engine::seed::history;
use tidemark_project::NodeKind;
use tidemark_report::access::Role;
use tidemark_report::seed::{MAX_UPLOAD_BYTES, Staged, too_large};
use tokio::io::AsyncWriteExt;

use super::staging::{Held, Staging};
use crate::backend::access::Routes;
use crate::backend::{State, download};

pub fn routes() -> Routes {
    Routes::new().upload("/uploads/seeds", Role::Operator, upload).get(
        "/downloads/seeds/{name}",
        Role::Analyst,
        export,
    )
}

/// Refuses a body that its headers say is too large, before any of it is read.
pub fn check_announced_size(headers: &HeaderMap) -> Result<()> {
    let length = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if length > Some(MAX_UPLOAD_BYTES) { Err(too_large()) } else { Ok(()) }
}

/// Streams a request's body to disk, up to the limit.
pub async fn receive(body: Body) -> Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    let (mut out, mut chunks, mut bytes) =
        (tokio::fs::File::from_std(file.reopen()?), body.into_data_stream(), 0);
    while let Some(chunk) = chunks.try_next().await.context("the upload was cut short")? {
        bytes += chunk.len() as u64;
        if bytes > MAX_UPLOAD_BYTES {
            return Err(too_large());
        }
        out.write_all(&chunk).await?;
    }
    out.flush().await?;
    Ok(file)
}

#[derive(Deserialize)]
struct Named {
    file: String,
}

async fn upload(
    extract::State(state): extract::State<State>,
    Query(Named { file }): Query<Named>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<Staged>, (StatusCode, Json<Diagnostic>)> {
    check_announced_size(&headers).map_err(|error| (StatusCode::PAYLOAD_TOO_LARGE, Json(error)))?;
    let received = receive(body).await;
    let staged = received
        .and_then(|body| state.shared::<Staging>().hold(Held::File(tidemark_sheet::excerpt(&file), body)));
    staged.map(Json).map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, Json(error)))
}

#[derive(Deserialize)]
struct Wanted {
    version: Option<i32>,
}

async fn export(
    extract::State(state): extract::State<State>,
    Path(name): Path<String>,
    Query(Wanted { version }): Query<Wanted>,
) -> Result<Response, (StatusCode, String)> {
    let engine = state.workspace.engine();
    let node = engine
        .project
        .find(NodeKind::Seed, &name)
        .map_err(|error| (StatusCode::NOT_FOUND, error.to_string()))?
        .id;
    let file_name = version.map_or_else(|| name.clone(), |number| format!("{name}_v{number}"));
    Ok(download::csv(&file_name, move |out| {
        history::download(&engine, engine.project.node(node), version, out)
    })
    .await)
}
