//! Opens the port and serves until asked to stop.

use std::net::SocketAddr;

use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_report::access::Caller;
use tokio::net::TcpListener;

use crate::backend::State;

/// Blocks until the server stops. `on_ready` receives its address once it accepts connections.
pub fn serve(state: &State, address: SocketAddr, on_ready: impl FnOnce(&str)) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(tidemark_engine::STACK_BYTES)
        .build()?;
    runtime.block_on(async {
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Diagnostic::new(format!("cannot listen on {address}: {error}"))
                .hint("name another port with `--port`; 0 picks a free one")
        })?;
        on_ready(&format!("http://{}", listener.local_addr()?));
        let router = super::router(state).layer(axum::Extension(Caller::local()));
        axum::serve(listener, router).await.context("the server stopped")
    })
}
