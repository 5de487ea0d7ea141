//! Opens the port and serves until asked to stop.

use std::net::SocketAddr;

use tidemark_diagnostic::{Diagnostic, Result};
use tokio::net::TcpListener;

use crate::backend::State;
use crate::service;

/// Blocks until the server stops. `on_ready` receives its address once it accepts connections.
pub fn serve(state: &State, address: SocketAddr, on_ready: impl FnOnce(&str)) -> Result<()> {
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
        service::serve(listener, super::router(), state, || on_ready(&url)).await
    });
    // A page's query that ignores its cancel must not keep the process alive.
    runtime.shutdown_background();
    served
}
