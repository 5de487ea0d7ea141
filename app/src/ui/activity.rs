//! State that every part of a page shares: when to load again, and whether anything is loading.

use std::time::Duration;

use chrono::{DateTime, Utc};
use leptos::prelude::*;

const CLOCK_TICK: Duration = Duration::from_secs(20);

#[derive(Clone, Copy)]
pub struct Activity {
    refreshes: RwSignal<u32>,
    requests: RwSignal<u32>,
    clock: Trigger,
}

impl Activity {
    fn new() -> Self {
        Self { refreshes: RwSignal::new(0), requests: RwSignal::new(0), clock: Trigger::new() }
    }

    /// Makes every `load` on the page ask again, as after a write.
    pub fn refresh(self) {
        self.refreshes.try_update(|count| *count = count.wrapping_add(1));
    }

    /// Reruns the calling effect at each refresh.
    pub fn track_refreshes(self) {
        self.refreshes.track();
    }

    pub fn is_busy(self) -> bool {
        self.requests.get() > 0
    }

    /// The time, for views that should keep up with it.
    pub fn now(self) -> DateTime<Utc> {
        self.clock.track();
        Utc::now()
    }

    pub(super) fn request_started(self) {
        self.requests.try_update(|count| *count += 1);
    }

    pub(super) fn request_ended(self) {
        self.requests.try_update(|count| *count = count.saturating_sub(1));
    }
}

/// Call this in a component's body and keep the handle for its callbacks.
pub fn activity() -> Activity {
    use_context().unwrap_or_else(Activity::new)
}

pub(crate) fn provide_activity() {
    let activity = Activity::new();
    provide_context(activity);
    Effect::new(move || set_interval(move || activity.clock.notify(), CLOCK_TICK));
}
