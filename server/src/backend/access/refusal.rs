//! A refusal, in the form that whoever asked can read.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tidemark_app::{Problem, ProblemKind};
use tidemark_diagnostic::Diagnostic;

use crate::backend::api::{self, ApiError};

pub fn refuse(path: &str, status: StatusCode, diagnostic: Diagnostic) -> Response {
    if path.starts_with(api::ROOT) {
        return ApiError { status, diagnostic }.into_response();
    }
    if path.starts_with("/api/") {
        let is_denial = [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status);
        let kind = if is_denial { ProblemKind::Forbidden } else { ProblemKind::Failed };
        return (status, Json(Problem { kind, diagnostic })).into_response();
    }
    (status, format!("{diagnostic}\n")).into_response()
}
