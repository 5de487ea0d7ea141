//! Opens the port and serves until asked to stop.

use std::net::SocketAddr;
use std::path::PathBuf;

use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::routing::get;
use tidemark_diagnostic::{Diagnostic, Result};
use tokio::net::TcpListener;

use crate::backend::State;
use crate::backend::access::names_loopback;
use crate::backend::catalog::files::site_file;
use crate::service;

/// Blocks until the server stops. `on_ready` receives its address once it accepts connections.
pub fn serve(state: &State, address: SocketAddr, on_ready: impl FnOnce(&str)) -> Result<()> {
    listen(address, async |listener, url| {
        service::serve(listener, super::router(), state, || on_ready(&url)).await
    })
}

/// Serves the static site in `folder` until the process is ended.
pub fn serve_site(folder: PathBuf, address: SocketAddr, on_ready: impl FnOnce(&str)) -> Result<()> {
    let file = get(move |path: Option<Path<String>>, request: Parts| async move {
        // Another site's page could otherwise read the docs by pointing its own name at this machine.
        if address.ip().is_loopback() && !names_loopback(&request) {
            return (StatusCode::FORBIDDEN, "Open the docs at the address that was printed.").into_response();
        }
        site_file(&folder, path.as_ref().map_or("", |path| path)).await
    });
    listen(address, async |listener, url| {
        on_ready(&url);
        Ok(axum::serve(listener, Router::new().route("/", file.clone()).route("/{*path}", file)).await?)
    })
}

fn listen(address: SocketAddr, serve: impl AsyncFnOnce(TcpListener, String) -> Result<()>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(tidemark_engine::STACK_BYTES)
        .build()?;
    let served = runtime.block_on(async {
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Diagnostic::new(format!("cannot listen on {address}: {error}"))
                .hint("name another port with `--port`; 0 picks a free one")
        })?;
        let url = format!("http://{}", listener.local_addr()?);
        serve(listener, url).await
    });
    // A page's query that ignores its cancel must not keep the process alive.
    runtime.shutdown_background();
    served
}
