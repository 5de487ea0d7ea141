//! Opens connections as libpq, and so dbt, would.

mod relay;
mod route;
mod server;
mod tls;
mod verifier;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tidemark_diagnostic::Result;

pub(crate) use self::server::{Link, Server};
use crate::connection::{BackgroundRuntime, Connection};
use crate::error::{cannot_connect, diagnose};
use crate::{Settings, sqlstate};

/// How long a thread waits for another's first look at the server before it takes its own.
const FIRST_LOOK_WAIT: Duration = Duration::from_millis(500);

pub(crate) struct Connector {
    pub settings: Settings,
    known: Mutex<Option<Arc<Server>>>,
}

impl Connector {
    pub fn new(settings: Settings) -> Self {
        Self { settings, known: Mutex::default() }
    }

    /// Whether the server is known to let us in when it has room.
    pub fn has_connected(&self) -> bool {
        self.known.lock().is_some()
    }

    pub fn open(&self) -> Result<Connection> {
        let mut attempt = 0;
        let mut connection = loop {
            let error = match self.open_once() {
                Ok(connection) => break connection,
                Err(error) => cannot_connect(error, &self.settings),
            };
            let may_pass =
                [sqlstate::CANNOT_CONNECT, sqlstate::CANNOT_CONNECT_NOW, sqlstate::TOO_MANY_CONNECTIONS];
            if attempt >= self.settings.retries || !may_pass.iter().any(|code| error.has_code(code)) {
                return Err(error);
            }
            std::thread::sleep(Duration::from_secs(u64::from(attempt.saturating_mul(attempt))));
            attempt += 1;
        };
        connection.set_up("").map_err(|e| diagnose(&e, "").context("cannot apply the profile's settings"))?;
        Ok(connection)
    }

    fn open_once(&self) -> Result<Connection> {
        let runtime = BackgroundRuntime::new()?;
        let (server, first) = self.server(&runtime)?;
        let link = first.map_or_else(|| runtime.block_on(server.link())?, Ok).inspect_err(|error| {
            // Another host may have taken over, or the server's rules may have changed.
            if !error.has_code(sqlstate::TOO_MANY_CONNECTIONS)
                && let Some(mut known) = self.known.try_lock()
            {
                *known = None;
            }
        })?;
        Ok(Connection::new(link, runtime, server))
    }

    fn server(&self, runtime: &BackgroundRuntime) -> Result<(Arc<Server>, Option<Link>)> {
        let known = self.known.try_lock_for(FIRST_LOOK_WAIT);
        if let Some(server) = known.as_deref().and_then(Clone::clone) {
            return Ok((server, None));
        }
        let (server, first) = runtime.block_on(Server::find(&self.settings))??;
        let server = Arc::new(server);
        if let Some(mut known) = known {
            *known = Some(server.clone());
        }
        Ok((server, first))
    }
}

/// libpq takes an empty variable for one that is not set.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
