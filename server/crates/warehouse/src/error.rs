//! Database errors as diagnostics.

use sqlx::postgres::{PgDatabaseError, PgErrorPosition};
use tidemark_diagnostic::{Diagnostic, Statement};

use crate::Settings;

/// The SQLSTATE codes that Tidemark acts on; test with [`Diagnostic::has_code`].
pub mod sqlstate {
    pub const CANNOT_CONNECT: &str = "08001";
    pub const TLS_FAILED: &str = "08004";
    pub const CONNECTION_LOST: &str = "08006";
    pub const FEATURE_NOT_SUPPORTED: &str = "0A000";
    pub const NOT_IN_ENCODING: &str = "22P05";
    pub const UNIQUE_VIOLATION: &str = "23505";
    pub const NO_TRANSACTION: &str = "25P01";
    pub const NOT_AUTHORIZED: &str = "28000";
    pub const DEPENDENT_OBJECTS_EXIST: &str = "2BP01";
    pub const SERIALIZATION_FAILURE: &str = "40001";
    pub const DEADLOCK: &str = "40P01";
    pub const INSUFFICIENT_PRIVILEGE: &str = "42501";
    pub const UNDEFINED_FUNCTION: &str = "42883";
    pub const UNDEFINED_TABLE: &str = "42P01";
    pub const DUPLICATE_SCHEMA: &str = "42P06";
    pub const TOO_MANY_CONNECTIONS: &str = "53300";
    pub const LOCK_NOT_AVAILABLE: &str = "55P03";
    pub const CANCELLED: &str = "57014";
    pub const CANNOT_CONNECT_NOW: &str = "57P03";
}

/// `sql` is the text that was sent, which the error's position counts into.
pub fn diagnose(error: &sqlx::Error, sql: &str) -> Diagnostic {
    let Some(refusal) = error.as_database_error().and_then(|e| e.try_downcast_ref::<PgDatabaseError>())
    else {
        return match error {
            sqlx::Error::Io(cause) => Diagnostic::new(format!("lost the connection to PostgreSQL: {cause}"))
                .code(sqlstate::CONNECTION_LOST)
                .hint("work that was not committed has been undone; run the command again"),
            other => Diagnostic::new(other),
        };
    };
    let mut diagnostic = Diagnostic::new(refusal.message()).code(refusal.code());
    for note in [refusal.detail(), refusal.r#where()].into_iter().flatten() {
        diagnostic = diagnostic.note(note);
    }
    if let Some(hint) = own_hint(refusal).or(refusal.hint()) {
        diagnostic = diagnostic.hint(hint);
    }
    if let Some(PgErrorPosition::Original(position)) = refusal.position() {
        let offset = sql.char_indices().nth(position.saturating_sub(1)).map_or(sql.len(), |(at, _)| at);
        diagnostic.statement = Some(Box::new(Statement { sql: sql.to_owned(), offset }));
    }
    diagnostic
}

/// Hints for forms that other databases accept, and for errors that PostgreSQL leaves without one.
fn own_hint(refusal: &PgDatabaseError) -> Option<&'static str> {
    let message = refusal.message();
    match refusal.code() {
        sqlstate::UNDEFINED_FUNCTION if message.contains("to_date(") && !message.contains(',') => Some(
            "PostgreSQL's `to_date` needs a format: write `to_date('9999-12-31', 'YYYY-MM-DD')`, \
             or cast with `'9999-12-31'::date`",
        ),
        sqlstate::FEATURE_NOT_SUPPORTED if message.contains("cross-database") => Some(
            "PostgreSQL reads only the database it is connected to: remove `database:` and name the \
             `schema:` alone, after importing the tables with `postgres_fdw` if they live elsewhere",
        ),
        sqlstate::INSUFFICIENT_PRIVILEGE if refusal.hint().is_none() => {
            Some("grant this right to the profile's role, or use a target whose role has it")
        }
        _ if message.contains("\"sqlx_s_") => Some(
            "a pooler in transaction mode mixes up prepared statements: connect to PostgreSQL directly, \
             use session mode, or set PgBouncer's `max_prepared_statements`",
        ),
        _ => None,
    }
}

/// As [`diagnose`], for a connection that is still being opened.
pub(crate) fn refusal(error: impl Into<sqlx::Error>) -> Diagnostic {
    match error.into() {
        sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
            Diagnostic::new(cause).code(sqlstate::TLS_FAILED)
        }
        sqlx::Error::Io(cause) => Diagnostic::new(cause).code(sqlstate::CANNOT_CONNECT),
        other => diagnose(&other, ""),
    }
}

pub(crate) fn cannot_connect(cause: Diagnostic, settings: &Settings) -> Diagnostic {
    let hint = cause.hint.clone().unwrap_or_else(|| connection_hint(cause.code.as_deref()).to_owned());
    let Settings { host, port, user, .. } = settings;
    cause.context(format!("cannot connect to PostgreSQL at {host}:{port} as {user}")).hint(hint)
}

fn connection_hint(code: Option<&str>) -> &'static str {
    match code {
        Some(sqlstate::TOO_MANY_CONNECTIONS) => "lower `--threads`, or raise the server's connection limit",
        Some("28P01" | sqlstate::NOT_AUTHORIZED) => {
            "check `user` and `password` in profiles.yml, and the server's pg_hba.conf"
        }
        Some("3D000") => "create the database, or correct `dbname` in profiles.yml",
        Some("22023") => "check PGTZ, PGDATESTYLE and PGOPTIONS",
        Some(sqlstate::TLS_FAILED) => {
            "check `sslrootcert` and `sslcert` in profiles.yml; to be verified, the server's certificate \
             must be X.509 version 3, and under `verify-full` have `host` in its subjectAltName"
        }
        None => "check `sslmode` and the certificates in profiles.yml",
        Some(_) => "check that the server is running, and `host` and `port` in profiles.yml",
    }
}

pub(crate) fn cancelled() -> Diagnostic {
    Diagnostic::new("cancelled").code(sqlstate::CANCELLED)
}

pub(crate) fn lost() -> Diagnostic {
    diagnose(&sqlx::Error::Io(std::io::ErrorKind::ConnectionAborted.into()), "")
}
