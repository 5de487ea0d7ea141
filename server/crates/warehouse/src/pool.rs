//! The pool of connections, and the settings that each one starts with.

use std::fmt::Write as _;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tidemark_diagnostic::{Diagnostic, Result};
use tokio::sync::watch;

use crate::connection::Connection;
use crate::error::{diagnose, sqlstate};
use crate::{Ident, Session, Settings, literal};

const MAX_IDLE: usize = 16;
/// A connection that has been idle this long is tried before it is handed out.
const TRUSTED_IDLE: Duration = Duration::from_millis(200);
const CROWDED_RETRY: Duration = Duration::from_millis(250);
const SLOT_WAIT: Duration = Duration::from_secs(30);

/// Undoes whatever one user of a connection may leave behind for the next.
const RESET: &str = "begin; rollback; close all; set session authorization default; reset role; reset all; \
                     discard temp; select pg_advisory_unlock_all();";

/// A database. Clones share connections, and are cancelled together.
#[derive(Clone)]
pub struct Warehouse {
    pool: Arc<Pool>,
    cancel: Cancel,
    slots: Option<Arc<Slots>>,
}

/// A switch that stops queries. It can be made, and thrown, before the database is known.
#[derive(Clone, Default)]
pub struct Cancel(watch::Sender<bool>);

impl Cancel {
    /// Does not block.
    pub fn cancel(&self) {
        self.0.send_replace(true);
    }

    pub fn is_cancelled(&self) -> bool {
        *self.0.borrow()
    }
}

struct Pool {
    settings: Settings,
    idle: Mutex<Vec<Connection>>,
    returned: Condvar,
    setup: OnceLock<String>,
}

struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

impl Warehouse {
    /// Connects only when a session first needs it.
    pub fn new(settings: Settings) -> Self {
        let pool =
            Pool { settings, idle: Mutex::default(), returned: Condvar::new(), setup: OnceLock::new() };
        Self { pool: Arc::new(pool), cancel: Cancel::default(), slots: None }
    }

    pub fn settings(&self) -> &Settings {
        &self.pool.settings
    }

    pub fn session(&self) -> Session {
        Session::new(self.clone())
    }

    /// The same connections, with no limit and cancelled apart from this handle.
    pub fn scope(&self) -> Self {
        self.cancelled_by(&Cancel::default())
    }

    /// The same connections, with no limit, stopped by `cancel`.
    pub fn cancelled_by(&self, cancel: &Cancel) -> Self {
        Self { pool: self.pool.clone(), cancel: cancel.clone(), slots: None }
    }

    /// A scope in which sessions wait while `connections` others are connected.
    pub fn limited(&self, connections: usize) -> Self {
        let slots = Slots { free: Mutex::new(connections), freed: Condvar::new() };
        Self { slots: Some(Arc::new(slots)), ..self.scope() }
    }

    /// Stops this scope's running queries and refuses new ones. Does not block.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub(crate) fn cancellation(&self) -> watch::Receiver<bool> {
        self.cancel.0.subscribe()
    }

    pub(crate) fn acquire(&self) -> Result<Connection> {
        if let Some(slots) = &self.slots {
            let mut free = slots.free.lock();
            if slots.freed.wait_while_for(&mut free, |free| *free == 0, SLOT_WAIT).timed_out() {
                return Err(Diagnostic::new("every database connection is busy")
                    .code(sqlstate::TOO_MANY_CONNECTIONS)
                    .hint("try again in a moment"));
            }
            *free -= 1;
        }
        self.pool.acquire_patiently(&self.cancel).inspect_err(|_| self.release(None))
    }

    /// Takes `None` for a connection that broke.
    pub(crate) fn release(&self, connection: Option<Connection>) {
        if let Some(connection) = connection {
            self.pool.put_back(connection);
        }
        if let Some(slots) = &self.slots {
            *slots.free.lock() += 1;
            slots.freed.notify_one();
        }
    }
}

impl Pool {
    /// When the server allows fewer connections than there are threads, they take turns with those it does.
    fn acquire_patiently(&self, cancel: &Cancel) -> Result<Connection> {
        let started = Instant::now();
        loop {
            let refusal = match self.acquire() {
                Err(error) if error.has_code(sqlstate::TOO_MANY_CONNECTIONS) => error,
                other => return other,
            };
            // Connections that are opened at the same moment can all be refused, even the first.
            let patience = if self.setup.get().is_some() { SLOT_WAIT } else { CROWDED_RETRY * 4 };
            if self.settings.retries == 0 || started.elapsed() > patience || cancel.is_cancelled() {
                return Err(refusal);
            }
            let pause = CROWDED_RETRY.mul_f64(rand::random_range(0.5..1.5));
            self.returned.wait_while_for(&mut self.idle.lock(), |idle| idle.is_empty(), pause);
        }
    }

    fn acquire(&self) -> Result<Connection> {
        loop {
            let Some(mut idle) = self.idle.lock().pop() else { break };
            if idle.last_used.elapsed() < TRUSTED_IDLE || idle.batch("").is_ok() {
                return Ok(idle);
            }
        }
        let mut connection = Connection::open(&self.settings)?;
        let setup = if let Some(setup) = self.setup.get() {
            setup
        } else {
            let found = self.find_setup(&mut connection).map_err(|error| diagnose(&error, ""))?;
            self.setup.get_or_init(|| found)
        };
        connection
            .batch(setup)
            .map_err(|e| diagnose(&e, "").context("cannot apply the profile's settings"))?;
        Ok(connection)
    }

    fn put_back(&self, mut connection: Connection) {
        let setup = self.setup.get().map_or("", String::as_str);
        if connection.batch(&format!("{RESET}{setup}")).is_ok() {
            connection.last_used = Instant::now();
            let mut idle = self.idle.lock();
            if idle.len() < MAX_IDLE {
                idle.push(connection);
                self.returned.notify_one();
            }
        }
    }

    fn find_setup(&self, connection: &mut Connection) -> sqlx::Result<String> {
        let Settings { role, search_path, keepalives_idle, .. } = &self.settings;
        let (zone, date_style) = own_zone_and_date_style(connection)?;
        // The second `datestyle` keeps the server's order of day and month but prints ISO.
        let mut setup = format!(
            "set time zone {}; set datestyle = {}; set datestyle = iso;",
            literal(&zone),
            literal(&date_style)
        );
        // Lets the server notice that Tidemark was killed in mid-query. Not every server can.
        let notice_exit = "set client_connection_check_interval = 1000;";
        if connection.server_version() >= 140_000 && connection.batch(notice_exit).is_ok() {
            setup.push_str(notice_exit);
        }
        if *keepalives_idle > 0 {
            let _ = write!(setup, "set tcp_keepalives_idle = {keepalives_idle};");
        }
        if let Some(path) = search_path.as_deref().filter(|path| !path.is_empty()) {
            let _ = write!(setup, "select set_config('search_path', {}, false);", literal(path));
        }
        if let Some(role) = role.as_deref().filter(|role| !role.is_empty()) {
            let _ = write!(setup, "set role {};", Ident::from_sql(role));
        }
        Ok(setup)
    }
}

/// sqlx forces UTC and month-first dates on a connection, so what psql would get is looked up, most
/// specific first. Only a privileged role may read the server's files; initdb sets `log_timezone` alike.
fn own_zone_and_date_style(connection: &mut Connection) -> sqlx::Result<(String, String)> {
    const PER_DATABASE_AND_ROLE: &str = "
        select lower(split_part(setting, '=', 1)), substr(setting, strpos(setting, '=') + 1)
        from pg_db_role_setting, unnest(setconfig) setting
        where setdatabase in (0, (select oid from pg_database where datname = current_database()))
          and setrole in (0, (select oid from pg_roles where rolname = session_user))
        order by setrole = 0, setdatabase = 0;
        select current_setting('log_timezone'), has_function_privilege('pg_show_all_file_settings()', 'execute')";
    const FROM_FILES: &str = "select lower(name), setting from pg_show_all_file_settings()
                              where applied and lower(name) in ('timezone', 'datestyle') order by seqno desc";
    let mut found = connection.batch(PER_DATABASE_AND_ROLE)?;
    let server = found.pop().unwrap_or_default();
    if server.is_true(0, 1) {
        found.extend(connection.batch(FROM_FILES)?);
    }
    let setting = |name: &str, variable: &str| {
        let mut rows = found.iter().flat_map(|result| &result.rows);
        std::env::var(variable).ok().filter(|value| !value.is_empty()).or_else(|| {
            rows.find(|row| row.first().is_some_and(|key| key.as_deref() == Some(name)))?.last()?.clone()
        })
    };
    Ok((
        setting("timezone", "PGTZ").unwrap_or_else(|| server.text(0, 0).unwrap_or("UTC").to_owned()),
        setting("datestyle", "PGDATESTYLE").unwrap_or_else(|| "iso".to_owned()),
    ))
}
