//! Fires the schedules of `tidemark.yml`, and reports on them.

use chrono::{TimeDelta, Utc};
use tidemark_app::Problem;
use tidemark_app::schedules::Schedules;
use tidemark_diagnostic::Result;
use tidemark_report::access::Caller;
use tidemark_report::runs::{Origin, RunFilter};
use tidemark_report::schedules::{ScheduleStatus, SchedulesOverview};
use tidemark_store::Store;
use tidemark_store::runs::NewRun;
use tidemark_store::schedules::ScheduleKey;

use super::State;
use super::runs::Workers;
use crate::settings::{LiveSettings, Missed, Schedule};

const RECENT_RUNS: usize = 20;

/// A firing that is older than this when a server sees it was missed.
const ON_TIME: TimeDelta = TimeDelta::minutes(5);

impl Schedules for State {
    fn overview(&self) -> SchedulesOverview {
        let settings = self.settings();
        let is_active = settings.is_active_on(self.scope().target());
        let status = |schedule: &Schedule| ScheduleStatus {
            name: schedule.name.clone(),
            cron: schedule.cron.0.text.clone(),
            description: schedule.describe(),
            time_zone: schedule.time_zone.0.0.name().to_owned(),
            commands: commands(schedule).collect(),
            next_at: schedule.next_after(Utc::now()).filter(|_| is_active),
            runs: Vec::new(),
            passed_over_at: None,
        };
        let mut overview = SchedulesOverview {
            schedules: settings.schedules.iter().map(status).collect(),
            webhooks: settings
                .alerts
                .iter()
                .filter(|_| is_active)
                .map(|webhook| webhook.name.clone())
                .collect(),
            ..SchedulesOverview::default()
        };
        let missing_history = self.add_history(&mut overview).err();
        overview.problem = self.shared::<LiveSettings>().problem().or(missing_history);
        overview
    }

    fn run_now(&self, caller: &Caller, name: &str, origin: Origin) -> Result<i64, Problem> {
        let settings = self.settings();
        let schedule = settings.schedules.iter().find(|schedule| schedule.name == name);
        let schedule =
            schedule.ok_or_else(|| Problem::not_found(format!("There is no schedule `{name}`")))?;
        Ok(self.enqueue(&self.firing(schedule, &caller.name, origin))?)
    }
}

impl State {
    fn add_history(&self, overview: &mut SchedulesOverview) -> Result<()> {
        let Some(store) = self.store()? else { return Ok(()) };
        let scope = self.scope();
        for status in &mut overview.schedules {
            let filter = RunFilter { schedule: Some(status.name.clone()), ..RunFilter::default() };
            status.runs = store.runs(&scope, &filter, RECENT_RUNS)?;
            // An error can quote row data, and the run's own page shows it to those who may see it.
            status.runs.iter_mut().for_each(|run| run.error = None);
            status.passed_over_at = store.schedule_passed_over_at(&scope, &status.name)?;
        }
        overview.deliveries = store.recent_deliveries(&scope)?;
        Ok(())
    }

    fn firing(&self, schedule: &Schedule, author: &str, origin: Origin) -> NewRun {
        let mut commands = commands(schedule);
        let first = NewRun::new(self.scope(), commands.next().unwrap_or_default(), author, origin);
        NewRun { schedule: Some(schedule.name.clone()), next_commands: commands.collect(), ..first }
    }
}

fn commands(schedule: &Schedule) -> impl Iterator<Item = String> {
    schedule.commands.iter().map(|step| step.0.0.clone())
}

/// Every server calls this, and the store lets one of them have each firing.
pub fn fire_due_schedules(state: &State) -> Result<()> {
    let (settings, scope) = (state.settings(), state.scope());
    if settings.schedules.is_empty() || !settings.is_active_on(scope.target()) {
        return Ok(());
    }
    let store = Store::open(&state.own_session())?;
    for schedule in &settings.schedules {
        let timing = format!("{} {}", schedule.cron.0.text, schedule.time_zone.0.0);
        let key = ScheduleKey { scope: &scope, name: &schedule.name, timing: &timing };
        let (handled, now) = store.schedule_clock(key)?;
        let Some(due) = schedule.last_due(handled, now) else { continue };
        let is_wanted = schedule.missed == Missed::RunOnce || now - due < ON_TIME;
        let run = is_wanted.then(|| state.firing(schedule, &schedule.name, Origin::Schedule));
        if let Some(id) = store.fire_schedule(key, due, run.as_ref())? {
            tracing::info!(schedule = schedule.name, run = id, "schedule fired");
            state.shared::<Workers>().alarm.ring();
        }
    }
    Ok(())
}
