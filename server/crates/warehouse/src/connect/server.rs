//! What a first session shows of the server, and so how every other must start.

use std::fmt::Write as _;

use sqlx::{Connection as _, PgConnection};
use tidemark_diagnostic::{Diagnostic, Result};

use super::relay::Relayed;
use super::route::Route;
use crate::connection::run_batch;
use crate::error::refusal;
use crate::{Ident, Rows, Settings, literal};

const DEFAULTS: &str = "
    select pg_backend_pid(), current_setting('timezone'), current_setting('datestyle'),
           current_setting('default_transaction_isolation') = 'read committed',
           current_setting('quote_all_identifiers') = 'off'";

/// Lets the server notice that Tidemark was killed in mid-query. Not every server can.
const NOTICE_EXIT: &str = "set client_connection_check_interval = 1000;";

pub(crate) struct Server {
    route: Route,
    /// The statements that a session starts with.
    pub setup: String,
    /// Whether a pooler lends each backend to several clients in turn.
    is_shared: bool,
}

/// An open connection that is yet to be set up.
pub(crate) struct Link {
    pub sqlx: PgConnection,
    pub pid: i32,
    pub has_citus: bool,
}

impl Server {
    /// Also returns a first connection, if there was room for one beside the session that asks.
    pub(super) async fn find(settings: &Settings) -> Result<(Self, Option<Link>)> {
        let (route, Relayed { sqlx: mut first, relay }) = Route::find(settings).await?;
        let defaults = query(&mut first, DEFAULTS).await?;
        let notices_exit = query(&mut first, NOTICE_EXIT).await.is_ok();
        let mut link = route.in_time(link(&route)).await.ok();
        let (pid, lasting) = (defaults.parse::<i32>(0, 0)?, lasting_settings(settings, &defaults));
        let shared = link.as_mut().filter(|link| link.pid == pid);
        let is_shared = shared.is_some();
        if let Some(link) = shared {
            check_sharing([&mut first, &mut link.sqlx], &lasting).await?;
        }
        // The server hangs up only once the session has ceased to count towards its limit.
        drop(route.in_time(async { Ok((first.close().await, relay.await)) }).await);

        // The second `datestyle` keeps the server's order of day and month but prints ISO.
        let [zone, date_style] = [1, 2].map(|column| literal(defaults.text(0, column).unwrap_or_default()));
        let mut setup = format!("set timezone = {zone}; set datestyle = {date_style}; set datestyle = iso;");
        if notices_exit {
            setup.push_str(NOTICE_EXIT);
        }
        if settings.keepalives_idle > 0 {
            let _ = write!(setup, "set tcp_keepalives_idle = {};", settings.keepalives_idle);
        }
        Ok((Self { route, setup: setup + &lasting, is_shared }, link))
    }

    pub(super) async fn link(&self) -> Result<Link> {
        link(&self.route).await
    }

    /// Fails where closing the connection is the only way to stop its query.
    pub async fn cancel(&self, pid: i32) -> Result<()> {
        if self.is_shared {
            return Err(Diagnostic::new("the backend may be serving someone else"));
        }
        let mut other = self.route.connect().await?;
        query(&mut other, &format!("select pg_cancel_backend({pid})")).await?;
        other.close().await.map_err(refusal)
    }
}

async fn link(route: &Route) -> Result<Link> {
    let mut sqlx = route.connect().await?;
    let sql = "select pg_backend_pid(), to_regclass('pg_catalog.pg_dist_partition') is not null";
    let found = query(&mut sqlx, sql).await?;
    Ok(Link { sqlx, pid: found.parse(0, 0)?, has_citus: found.is_true(0, 1) })
}

async fn query(sqlx: &mut PgConnection, sql: &str) -> Result<Rows> {
    Ok(run_batch(sqlx, sql).await.map_err(refusal)?.pop().unwrap_or_default())
}

/// The settings that a pooler does not carry from one backend to the next.
fn lasting_settings(settings: &Settings, defaults: &Rows) -> String {
    let mut sql = String::new();
    // Otherwise two lone statements that update one row of the store would fail rather than take turns.
    if !defaults.is_true(0, 3) {
        sql.push_str("set default_transaction_isolation = 'read committed';");
    }
    // Otherwise `format_type` spells some types in quotes.
    if !defaults.is_true(0, 4) {
        sql.push_str("set quote_all_identifiers = off;");
    }
    if let Some(path) = settings.search_path.as_deref().filter(|path| !path.is_empty()) {
        let _ = write!(sql, "select set_config('search_path', {}, false);", literal(path));
    }
    if let Some(role) = settings.role.as_deref().filter(|role| !role.is_empty()) {
        let _ = write!(sql, "set role {};", Ident::from_sql(role));
    }
    sql
}

/// Two clients can share a backend only if neither's settings or prepared statements reach the other.
async fn check_sharing(clients: [&mut PgConnection; 2], lasting_settings: &str) -> Result<()> {
    if !lasting_settings.is_empty() {
        return Err(Diagnostic::new(
            "a pooler in transaction mode would hand this session's settings to others",
        )
        .note(format!("they are: {lasting_settings}"))
        .hint("connect to PostgreSQL directly, or through a pooler in session mode"));
    }
    for client in clients {
        sqlx::query("select").execute(client).await.map_err(refusal)?;
    }
    Ok(())
}
