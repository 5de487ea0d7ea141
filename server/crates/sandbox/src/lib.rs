//! A private PostgreSQL, started from the installed binaries.
//!
//! It listens on loopback only, asks for a generated password and never outlives the process that
//! started it.

mod account;
mod binaries;
mod cluster;
mod server;

use std::path::Path;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::cluster::Cluster;
use crate::server::Server;
pub use crate::server::Shutdown;

pub const HOST: &str = "127.0.0.1";
/// The superuser, and also the name of the database that always exists.
pub const USER: &str = "postgres";

/// A PostgreSQL server with a folder of its own. Dropping it stops the server and keeps the data.
pub struct Sandbox {
    server: Option<Server>,
    cluster: Cluster,
    port: u16,
}

impl Sandbox {
    /// Starts the server whose data is in `folder`, creating it on first use.
    pub fn start(folder: &Path) -> Result<Self> {
        let cluster = Cluster::open(folder)?;
        let (server, port) = Server::start_on_free_port(&cluster)?;
        Ok(Self { server: Some(server), cluster, port })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn password(&self) -> &str {
        &self.cluster.password
    }

    /// The variables that point a PostgreSQL client at this server.
    pub fn environment(&self) -> [(&'static str, String); 4] {
        [
            ("PGHOST", HOST.to_owned()),
            ("PGPORT", self.port.to_string()),
            ("PGUSER", USER.to_owned()),
            ("PGPASSWORD", self.password().to_owned()),
        ]
    }

    /// Stops the server and waits until it is gone.
    pub fn stop(&mut self, how: Shutdown) {
        if let Some(server) = self.server.take() {
            server.stop(how);
        }
    }

    /// Stops the server, if it runs, and starts it again on the same port.
    pub fn restart(&mut self, how: Shutdown) -> Result<()> {
        self.stop(how);
        self.server = Some(Server::start(&self.cluster, self.port)?);
        Ok(())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.stop(Shutdown::Clean);
    }
}

fn cannot_start(reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot start a private PostgreSQL: {reason}"))
}
