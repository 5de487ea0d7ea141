//! Writes a run's events as history, on a thread of its own so that no node waits for it.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::run::{Event, Exit};
use tidemark_report::runs::RunState;
use tidemark_warehouse::{Warehouse, sqlstate};

use super::batch::Batch;
use super::text::{clean, in_any_encoding};
use super::{NewRun, Retention};
use crate::Store;

const WRITE_INTERVAL: Duration = Duration::from_millis(250);
const PRUNE_EVERY_RUNS: i64 = 20;
const MAX_COMMAND_BYTES: usize = 100_000;
/// How often a server tries to write the end of a run, which bridges a restart of PostgreSQL.
const QUEUED_END_ATTEMPTS: u32 = 20;

pub enum Recording {
    /// A run that starts now, outside the queue. Where no server runs nothing else would prune, so now and
    /// then it asks for the rule and applies it.
    New(NewRun, Box<dyn FnOnce() -> Option<Retention> + Send>),
    /// A run that was claimed from the queue.
    Claimed(i64),
}

pub struct Recorder {
    /// A list rather than a channel, so that an event wakes no thread.
    events: Events,
    end: Sender<End>,
    writer: std::io::Result<JoinHandle<Result<()>>>,
}

type Events = Arc<Mutex<Vec<(Event, DateTime<Utc>)>>>;

struct End {
    exit: Exit,
    error: Option<Diagnostic>,
}

impl Recorder {
    /// Returns at once. `warehouse` is the run's own scope, and is cancelled when someone cancels the run.
    /// `builds` says that its nodes' results are builds and tests, rather than previews or comparisons.
    pub fn start(warehouse: &Warehouse, recording: Recording, builds: bool) -> Self {
        let (end, ended) = mpsc::channel();
        let events = Events::default();
        let writer =
            Writer { run: warehouse.clone(), events: events.clone(), batch: Batch::default(), builds };
        let writer = thread::Builder::new().name("recorder".into()).spawn(|| writer.record(recording, ended));
        Self { events, end, writer }
    }

    pub fn record(&self, event: &Event) {
        self.events.lock().push((event.clone(), Utc::now()));
    }

    /// [`Self::record`] as a function that does not borrow the recorder.
    pub fn observer(&self) -> impl Fn(&Event) + Send + Sync + use<> {
        let events = self.events.clone();
        move |event| events.lock().push((event.clone(), Utc::now()))
    }

    /// Waits until all is written. An error means that the run has no history, or only part of one.
    pub fn finish(self, exit: Exit, error: Option<&Diagnostic>) -> Result<()> {
        // If the writer has already given up, joining it tells why.
        let _ = self.end.send(End { exit, error: error.cloned() });
        self.writer?.join().unwrap_or_else(|_| Err(Diagnostic::new("the run's recorder crashed")))
    }
}

struct Writer {
    run: Warehouse,
    events: Events,
    batch: Batch,
    builds: bool,
}

impl Writer {
    #[expect(clippy::needless_pass_by_value, reason = "the thread owns its end of the channel")]
    fn record(mut self, recording: Recording, ended: Receiver<End>) -> Result<()> {
        let (id, stopped, mut attempts_left) = match recording {
            Recording::Claimed(id) => (id, RunState::Interrupted, QUEUED_END_ATTEMPTS),
            Recording::New(run, retention) => (self.begin(&run, retention)?, RunState::Cancelled, 2),
        };
        let End { exit, error } = loop {
            match ended.recv_timeout(WRITE_INTERVAL) {
                Ok(end) => break end,
                Err(RecvTimeoutError::Disconnected) => {
                    break End { exit: Exit::Aborted, error: Some(Diagnostic::new("the command crashed")) };
                }
                Err(RecvTimeoutError::Timeout) => {
                    if self.write(&self.store(), id) == Ok(true) {
                        self.run.cancel();
                    }
                }
            }
        };
        let (state, error) = match exit {
            Exit::Success => (RunState::Succeeded, error),
            Exit::Aborted if self.run.is_cancelled() => (stopped, None),
            Exit::Failure | Exit::Aborted => (RunState::Failed, error),
        };
        loop {
            let store = self.store();
            let written = self.write(&store, id);
            attempts_left -= 1;
            // A run whose last events cannot be written has ended all the same.
            if written.is_ok() || attempts_left == 0 {
                let ended = store.end_run(id, state, error.as_ref());
                if ended.is_ok() || attempts_left == 0 {
                    return written.and(ended);
                }
            }
            thread::sleep(WRITE_INTERVAL);
        }
    }

    fn begin(&self, run: &NewRun, retention: impl FnOnce() -> Option<Retention>) -> Result<i64> {
        let started = Instant::now();
        let command = clean(&run.command, MAX_COMMAND_BYTES);
        // If only the reply was lost, the key leads the second try to the first one's row.
        let key = uuid::Uuid::new_v4().to_string();
        let insert = || -> Result<(Store, i64)> {
            let store = Store::open(&self.run.scope().session())?;
            let (id, _) = in_any_encoding(|fit| {
                let run = NewRun { command: fit(&command), ..run.clone() };
                store.insert_run(&run, &key, Some(started.elapsed()))
            })?;
            Ok((store, id))
        };
        let (store, id) = match insert() {
            Err(error) if error.has_code(sqlstate::CONNECTION_LOST) => {
                thread::sleep(WRITE_INTERVAL);
                insert()?
            }
            inserted => inserted?,
        };
        if let Some(keep) = (id % PRUNE_EVERY_RUNS == 0).then(retention).flatten() {
            // What is left over now goes the next time.
            drop(store.prune_history(&run.scope, keep));
        }
        Ok(id)
    }

    /// Holds a connection only while it writes, and is not cancelled with the run.
    fn store(&self) -> Store {
        Store { session: self.run.scope().session() }
    }

    fn write(&mut self, store: &Store, id: i64) -> Result<bool> {
        let events = std::mem::take(&mut *self.events.lock());
        for (event, at) in events {
            self.batch.add(event, at);
        }
        self.batch.write(store, id, self.builds)
    }
}
