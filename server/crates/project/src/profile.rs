//! `profiles.yml`: where to connect.

use std::path::PathBuf;

use tidemark_diagnostic::secrets::Password;

/// One output of a profile, with every key of dbt-postgres.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    pub profile_name: String,
    /// The `profiles.yml` it came from.
    pub file: PathBuf,
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: Password,
    pub database: String,
    pub schema: String,
    /// `--threads` if given; at least 1.
    pub threads: usize,
    /// Seconds.
    pub connect_timeout: u64,
    pub role: Option<String>,
    pub search_path: Option<String>,
    pub keepalives_idle: u32,
    pub sslmode: Option<String>,
    pub sslcert: Option<String>,
    pub sslkey: Option<String>,
    pub sslrootcert: Option<String>,
    pub application_name: Option<String>,
    pub autocommit: bool,
    pub retries: u32,
}
