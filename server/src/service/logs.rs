//! The server's log, on standard error, as text or as one JSON object a line.

use std::io::{IsTerminal, stderr};
use std::time::Instant;

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use tidemark_report::access::Caller;
use tidemark_report::run::Level;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::{GlobalFlags, LogFormat};

const REQUESTS: &str = "request";

pub fn start_logging(flags: &GlobalFlags) {
    let level = flags.threshold().map_or(LevelFilter::OFF, |level| match level {
        Level::Debug => LevelFilter::DEBUG,
        Level::Info => LevelFilter::INFO,
        Level::Warn => LevelFilter::WARN,
        Level::Error => LevelFilter::ERROR,
    });
    // A person at a terminal does not want a line for every click.
    let is_watched = stderr().is_terminal() && level < LevelFilter::DEBUG;
    let requests = if is_watched { level.min(LevelFilter::WARN) } else { level };
    let filter = Targets::new().with_target("tidemark", level).with_target(REQUESTS, requests);
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
    let lines = match flags.log_format {
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
        LogFormat::Text => lines.with_ansi(console::colors_enabled_stderr()).boxed(),
    };
    // This fails only if logging has already been started.
    drop(tracing_subscriber::registry().with(lines.with_filter(filter)).try_init());
}

/// The query is left out, since it can hold a row's key.
pub async fn log_request(request: Request, next: Next) -> Response {
    let (started, method, uri) = (Instant::now(), request.method().clone(), request.uri().clone());
    let response = next.run(request).await;
    let (method, path, status) = (method.as_str(), uri.path(), response.status().as_u16());
    let user = response.extensions().get::<Caller>().map(|caller| caller.name.as_str());
    let ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
    if response.status().is_server_error() {
        tracing::error!(target: REQUESTS, method, path, status, ms, user, "request");
    } else {
        tracing::info!(target: REQUESTS, method, path, status, ms, user, "request");
    }
    response
}
