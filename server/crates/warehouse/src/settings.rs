//! Where the database is and how to reach it.

use std::time::Duration;

use tidemark_diagnostic::secrets::Password;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// A name, an address, or the folder of a Unix socket; or several, parted by commas, to be tried in turn.
    pub host: String,
    pub port: u16,
    pub user: String,
    /// When empty, `PGPASSWORD` and then `.pgpass` are consulted.
    pub password: Password,
    pub database: String,
    pub role: Option<String>,
    pub search_path: Option<String>,
    pub sslmode: Option<String>,
    pub sslrootcert: Option<String>,
    pub sslcert: Option<String>,
    pub sslkey: Option<String>,
    pub application_name: String,
    pub connect_timeout: Duration,
    /// How often a connection that failed for a passing reason is tried again.
    pub retries: u32,
    /// Seconds of silence before a TCP keepalive; 0 leaves the server's setting.
    pub keepalives_idle: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            host: "localhost".into(),
            port: 5432,
            user: "postgres".into(),
            password: Password::default(),
            database: "postgres".into(),
            role: None,
            search_path: None,
            sslmode: None,
            sslrootcert: None,
            sslcert: None,
            sslkey: None,
            application_name: "tidemark".into(),
            connect_timeout: Duration::from_secs(10),
            retries: 1,
            keepalives_idle: 0,
        }
    }
}
