//! The pool of connections.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tidemark_diagnostic::{Diagnostic, Result};
use tokio::sync::watch;

use crate::connect::Connector;
use crate::connection::Connection;
use crate::{Session, Settings, sqlstate};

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
    connector: Connector,
    idle: Mutex<Vec<Connection>>,
    returned: Condvar,
}

struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

impl Warehouse {
    /// Connects only when a session first needs it.
    pub fn new(settings: Settings) -> Self {
        let pool =
            Pool { connector: Connector::new(settings), idle: Mutex::default(), returned: Condvar::new() };
        Self { pool: Arc::new(pool), cancel: Cancel::default(), slots: None }
    }

    pub fn settings(&self) -> &Settings {
        &self.pool.connector.settings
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
            let patience = if self.connector.has_connected() { SLOT_WAIT } else { CROWDED_RETRY * 4 };
            if self.connector.settings.retries == 0 || started.elapsed() > patience || cancel.is_cancelled() {
                return Err(refusal);
            }
            let pause = CROWDED_RETRY.mul_f64(rand::random_range(0.5..1.5));
            self.returned.wait_while_for(&mut self.idle.lock(), |idle| idle.is_empty(), pause);
        }
    }

    fn acquire(&self) -> Result<Connection> {
        loop {
            let Some(mut idle) = self.idle.lock().pop() else { break };
            if idle.last_used.elapsed() < TRUSTED_IDLE || idle.answers() {
                return Ok(idle);
            }
        }
        self.connector.open()
    }

    fn put_back(&self, mut connection: Connection) {
        if connection.set_up(RESET).is_ok() {
            connection.last_used = Instant::now();
            let mut idle = self.idle.lock();
            if idle.len() < MAX_IDLE {
                idle.push(connection);
                self.returned.notify_one();
            }
        }
    }
}
