//! What one request may take, and the headers that every answer carries.

use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{self, Request};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use tidemark_diagnostic::Diagnostic;
use tokio::sync::Semaphore;

use crate::backend::access::refuse;
use crate::backend::{State, api};

/// Until an answer starts; a download or an event stream then no longer counts.
static IN_FLIGHT: Semaphore = Semaphore::const_new(1024);

/// Files come through upload routes, which have limits of their own.
const SERVER_FUNCTION_BYTES: usize = 2 << 20;

/// A route that sets one of these itself keeps its own.
const HEADERS: [(HeaderName, &str); 6] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub async fn enforce(extract::State(state): extract::State<State>, request: Request, next: Next) -> Response {
    let (path, seconds) = (request.uri().path().to_owned(), state.settings().server.request_seconds);
    let answer = tokio::time::timeout(Duration::from_secs(seconds.into()), admit(request, next)).await;
    let answer = answer.unwrap_or_else(|_| {
        let reason = Diagnostic::new(format!(
            "the request took longer than {seconds} seconds; a write may still complete"
        ));
        Err((StatusCode::GATEWAY_TIMEOUT, reason.hint("raise `server.request_seconds` in tidemark.yml")))
    });
    let mut response = answer.unwrap_or_else(|(status, reason)| refuse(&path, status, reason));
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn admit(request: Request, next: Next) -> Result<Response, (StatusCode, Diagnostic)> {
    let Ok(_seat) = IN_FLIGHT.try_acquire() else {
        return Err((
            StatusCode::SERVICE_UNAVAILABLE,
            Diagnostic::new("the server is too busy").hint("try again in a moment"),
        ));
    };
    let path = request.uri().path();
    if !path.starts_with("/api/") || path.starts_with(api::ROOT) {
        return Ok(next.run(request).await);
    }
    // A server function reads its whole body, and has no limit of its own.
    let (head, body) = request.into_parts();
    let body = to_bytes(body, SERVER_FUNCTION_BYTES).await.map_err(|_| {
        let reason =
            format!("the request is larger than {} MB, or was cut short", SERVER_FUNCTION_BYTES >> 20);
        (StatusCode::PAYLOAD_TOO_LARGE, Diagnostic::new(reason))
    })?;
    Ok(next.run(Request::from_parts(head, Body::from(body))).await)
}
