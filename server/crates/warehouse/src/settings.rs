//! Where the database is and how to reach it.

use std::time::Duration;

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use tidemark_diagnostic::secrets::Password;
use tidemark_diagnostic::{Context, Result};
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// A name, an address, or the folder of a Unix socket.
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

impl Settings {
    /// Built through a URL, since sqlx consults `.pgpass` only when it parses one.
    pub fn connect_options(&self) -> Result<PgConnectOptions> {
        let port = self.port.to_string();
        // libpq checks the chain under `require` once a root certificate is named; sqlx does not.
        let sslmode = match self.sslmode.as_deref() {
            Some("require") if self.sslrootcert.is_some() => Some("verify-ca"),
            Some("allow") => Some("prefer"),
            other => other,
        };
        let pairs = [
            ("host", Some(self.host.as_str())),
            ("port", Some(&port)),
            ("user", Some(&self.user)),
            ("password", Some(self.password.expose())),
            ("dbname", Some(&self.database)),
            ("application_name", Some(&self.application_name)),
            ("sslmode", sslmode),
            ("sslrootcert", self.sslrootcert.as_deref()),
            ("sslcert", self.sslcert.as_deref()),
            ("sslkey", self.sslkey.as_deref()),
        ];
        let given =
            pairs.into_iter().filter_map(|(key, value)| Some((key, value.filter(|v| !v.is_empty())?)));
        let url = Url::parse_with_params("postgres://", given).context("invalid connection settings")?;
        let options = PgConnectOptions::from_url(&url).context("invalid connection settings")?;
        Ok(options.extra_float_digits(None).disable_statement_logging())
    }
}
