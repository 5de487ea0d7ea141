//! Support for tests that drive the real binary, PostgreSQL and Chromium.
//!
//! The server is the one that `PGHOST`, `PGPORT`, `PGUSER` and `PGPASSWORD` name; `with-postgres`
//! starts one and sets them. The binary is `TIDEMARK_BIN`, or else the workspace's debug build.

mod browser;
mod case;
mod database;
mod http;
mod process;
mod scratch;

use std::path::Path;
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub use crate::browser::{Browser, Key};
pub use crate::case::{Case, FileContent, Step, case_files};
pub use crate::database::{Connection, Database, Postgres};
pub use crate::http::{Request, Response, Server};
pub use crate::process::{Output, Process, tidemark};
pub use crate::scratch::Scratch;

/// How long anything may take before a test gives up on it.
const PATIENCE: Duration = Duration::from_mins(2);

/// The root of the workspace.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs a future to its end on the runtime that all tests share.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// Polls until `probe` finds something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep((started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
