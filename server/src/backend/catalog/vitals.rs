//! The project's health, kept so that a page neither judges every node nor waits long for the database.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::directory::Directory;
use super::health::{Health, Records};
use crate::backend::State;

/// A source goes stale, and a database comes and goes, without any run to announce it.
const FRESH_FOR: Duration = Duration::from_secs(10);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// How long a page waits for a reading before it does without.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Vitals {
    /// What the positions in `health` refer to.
    pub directory: Arc<Directory>,
    pub health: Health,
    /// Why the database could not be read.
    pub trouble: Option<String>,
}

struct Reading {
    vitals: Arc<Vitals>,
    revision: u64,
    ended: Instant,
}

#[derive(Default)]
struct Readings {
    latest: Option<Reading>,
    under_way_since: Option<Instant>,
    /// A page was drawn without the reading that is under way.
    was_missed: bool,
}

#[derive(Default)]
struct Monitor {
    readings: Mutex<Readings>,
    ended: Condvar,
}

impl State {
    /// The health as of the workspace's revision. One that is merely old is returned and read again behind it.
    pub(super) fn vitals(&self) -> Arc<Vitals> {
        let revision = self.workspace.revision();
        let directory = super::directory(&self.workspace.version());
        let monitor = self.shared::<Monitor>();
        let mut readings = monitor.readings.lock();
        loop {
            let current = readings.latest.as_ref().filter(|reading| reading.revision >= revision);
            let lifetime =
                |reading: &Reading| if reading.vitals.trouble.is_some() { RETRY_AFTER } else { FRESH_FOR };
            let is_due = current.is_none_or(|reading| reading.ended.elapsed() > lifetime(reading));
            let current = current.map(|reading| reading.vitals.clone());
            if is_due && readings.under_way_since.is_none() {
                readings.under_way_since = Some(Instant::now());
                let state = self.clone();
                std::thread::spawn(move || state.take_reading());
            }
            if let Some(vitals) = current {
                readings.was_missed |= is_due;
                return vitals;
            }
            let deadline = readings.under_way_since.unwrap_or_else(Instant::now) + PATIENCE;
            if monitor.ended.wait_until(&mut readings, deadline).timed_out() {
                readings.was_missed = true;
                return readings.stand_in(directory);
            }
        }
    }

    fn take_reading(&self) {
        let (revision, version) = (self.workspace.revision(), self.workspace.version());
        let directory = super::directory(&version);
        let vitals = match Records::read(&version.engine, &self.scope()) {
            Ok(records) => Vitals { health: Health::judge(&directory, &records), directory, trouble: None },
            Err(error) => Vitals { health: Health::default(), directory, trouble: Some(error.message) },
        };
        let monitor = self.shared::<Monitor>();
        let mut readings = monitor.readings.lock();
        let is_same =
            |old: &Reading| old.vitals.health == vitals.health && old.vitals.trouble == vitals.trouble;
        let is_news = readings.was_missed && !readings.latest.as_ref().is_some_and(is_same);
        *readings = Readings {
            latest: Some(Reading { vitals: Arc::new(vitals), revision, ended: Instant::now() }),
            ..Readings::default()
        };
        monitor.ended.notify_all();
        if is_news {
            self.workspace.notify();
        }
    }
}

impl Readings {
    /// The last reading if it is of this project, or else no health at all. Either is noted as what pages show.
    fn stand_in(&mut self, directory: Arc<Directory>) -> Arc<Vitals> {
        if let Some(latest) =
            self.latest.as_ref().filter(|latest| Arc::ptr_eq(&latest.vitals.directory, &directory))
        {
            return latest.vitals.clone();
        }
        let trouble = Some("It has not answered yet.".to_owned());
        let vitals = Arc::new(Vitals { directory, health: Health::default(), trouble });
        self.latest = Some(Reading { vitals: vitals.clone(), revision: 0, ended: Instant::now() });
        vitals
    }
}
