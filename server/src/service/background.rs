//! The threads that tend the queue, the schedules, the alerts and the history.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tidemark_diagnostic::Result;
use tidemark_store::Store;

use crate::backend::runs::Workers;
use crate::backend::runs::tend_queue;
use crate::backend::schedules::fire_due_schedules;
use crate::backend::{State, alerts};
use crate::settings::LiveSettings;

const TICK: Duration = Duration::from_secs(1);
const PRUNE_INTERVAL: Duration = Duration::from_hours(1);

/// Ends a thread's sleep early. A ring that finds it awake cuts its next sleep short.
#[derive(Default)]
pub struct Alarm {
    has_rung: Mutex<bool>,
    bell: Condvar,
}

impl Alarm {
    pub fn ring(&self) {
        *self.has_rung.lock() = true;
        self.bell.notify_one();
    }

    fn sleep(&self, at_most: Duration) {
        let mut has_rung = self.has_rung.lock();
        self.bell.wait_while_for(&mut has_rung, |has_rung| !*has_rung, at_most);
        *has_rung = false;
    }
}

pub struct Background {
    stopping: Arc<AtomicBool>,
}

impl Background {
    /// A thread each, so that a slow webhook or a long pruning holds up no run.
    pub fn start(state: &State) -> Result<Self> {
        let background = Self { stopping: Arc::default() };
        let workers = state.shared::<Workers>();
        background.repeat(state, "queue", tend_queue, move || workers.alarm.sleep(TICK))?;
        background.repeat(state, "schedules", follow_schedules, || std::thread::sleep(TICK))?;
        background.repeat(state, "alerts", alerts::raise_alerts, || std::thread::sleep(TICK))?;
        background.repeat(state, "pruning", prune, || std::thread::sleep(PRUNE_INTERVAL))?;
        Ok(background)
    }

    /// No job starts another round. Whatever a round leaves half done, the store hands to another server.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    fn repeat(
        &self,
        state: &State,
        job: &'static str,
        round: fn(&State) -> Result<()>,
        rest: impl Fn() + Send + 'static,
    ) -> Result<()> {
        let (state, stopping) = (state.clone(), self.stopping.clone());
        std::thread::Builder::new().name(job.into()).spawn(move || {
            let mut last_error = None;
            while !stopping.load(Ordering::Relaxed) {
                // An outage is logged when it starts and when it ends, not every second.
                let error = round(&state).err();
                match &error {
                    _ if error == last_error => {}
                    Some(error) => tracing::warn!(job, hint = error.hint, "{}", error.message),
                    None => tracing::info!(job, "working again"),
                }
                last_error = error;
                rest();
            }
        })?;
        Ok(())
    }
}

fn follow_schedules(state: &State) -> Result<()> {
    let settings = state.shared::<LiveSettings>();
    if settings.refresh(state.workspace.root()) {
        if let Some(problem) = settings.problem() {
            tracing::error!("the last good settings stay in force: {problem}");
        }
        state.workspace.notify();
    }
    fire_due_schedules(state)
}

fn prune(state: &State) -> Result<()> {
    let Some(store) = Store::open_existing(&state.own_session())? else { return Ok(()) };
    let history = state.settings().history.clone();
    while store.prune_history(&state.scope(), history.retention())? > 0 {}
    store.prune_access(history.audit_days)
}
