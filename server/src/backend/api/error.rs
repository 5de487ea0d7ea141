//! How the API says no, and extractors that say it the same way.

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tidemark_app::{Problem, ProblemKind};
use tidemark_diagnostic::Diagnostic;
use utoipa::ToSchema;

pub struct ApiError {
    pub status: StatusCode,
    pub diagnostic: Diagnostic,
}

#[derive(Serialize, ToSchema)]
pub struct ErrorBody {
    error: Error,
}

#[derive(Serialize, ToSchema)]
pub struct Error {
    message: String,
    /// `file:line:column`, as far as they are known.
    place: Option<String>,
    hint: Option<String>,
    notes: Vec<String>,
}

impl From<Diagnostic> for Error {
    fn from(Diagnostic { message, place, hint, notes, .. }: Diagnostic) -> Self {
        Self { message, place: place.map(|place| place.to_string()), hint, notes }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(ErrorBody { error: self.diagnostic.into() })).into_response()
    }
}

impl From<Problem> for ApiError {
    fn from(Problem { kind, diagnostic }: Problem) -> Self {
        // These classes of SQLSTATE are lost connections, exhausted resources and a server that is stopping.
        let is_outage = diagnostic
            .code
            .as_deref()
            .is_some_and(|code| ["08", "53", "57P"].iter().any(|class| code.starts_with(class)));
        let status = match kind {
            ProblemKind::NotFound => StatusCode::NOT_FOUND,
            ProblemKind::Forbidden => StatusCode::FORBIDDEN,
            ProblemKind::Failed if is_outage => StatusCode::SERVICE_UNAVAILABLE,
            ProblemKind::Failed => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self { status, diagnostic }
    }
}

impl From<Diagnostic> for ApiError {
    fn from(diagnostic: Diagnostic) -> Self {
        Problem::from(diagnostic).into()
    }
}

macro_rules! from_rejection {
    ($($rejection:ty),*) => {$(
        impl From<$rejection> for ApiError {
            fn from(rejection: $rejection) -> Self {
                Self { status: rejection.status(), diagnostic: Diagnostic::new(rejection.body_text()) }
            }
        }
    )*};
}

from_rejection!(JsonRejection, PathRejection, QueryRejection);

pub type JsonBody<T> = Result<Json<T>, JsonRejection>;
pub type InPath<T> = Result<axum::extract::Path<T>, PathRejection>;
pub type InQuery<T> = Result<axum::extract::Query<T>, QueryRejection>;
