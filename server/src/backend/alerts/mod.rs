//! Turns the runs that end into alerts, once for each change of state, and delivers them.

mod observe;
mod webhook;

use std::time::Duration;

use tidemark_diagnostic::Result;
use tidemark_report::schedules::{Alert, Delivery};
use tidemark_store::Store;
use tidemark_store::alerts::EndedRun;

use self::webhook::Refusal;
use super::State;
use crate::settings::Settings;

/// With waits that treble from two seconds to half an hour, this keeps trying for about four hours.
const MAX_ATTEMPTS: u32 = 14;
const LONGEST_WAIT: Duration = Duration::from_mins(30);
/// A receiver that asks for a longer wait than ours gets it, up to this.
const LONGEST_ASKED_WAIT: Duration = Duration::from_hours(24);
const LEASE: Duration = Duration::from_mins(2);

pub fn raise_alerts(state: &State) -> Result<()> {
    let (settings, scope) = (state.settings(), state.scope());
    if !settings.is_active_on(scope.target()) {
        return Ok(());
    }
    let Some(store) = Store::open_existing(&state.own_session())? else { return Ok(()) };
    store.review_ended_runs(&scope, |ended| {
        // With nobody to tell, trouble must not count as already reported.
        if settings.alerts.is_empty() { Ok(()) } else { queue_alerts(state, &store, &settings, ended) }
    })?;
    for delivery in store.claim_deliveries(&scope, LEASE)? {
        deliver(&store, &settings, &delivery)?;
        state.workspace.notify();
    }
    Ok(())
}

fn queue_alerts(state: &State, store: &Store, settings: &Settings, ended: &EndedRun) -> Result<()> {
    let (scope, run) = (state.scope(), &ended.run);
    let changes =
        store.keep_changes(&scope, observe::observe(&state.workspace.engine().project, store, ended)?)?;
    for webhook in &settings.alerts {
        let alert = Alert {
            project: scope.project().to_owned(),
            target: run.target.clone(),
            run_id: run.id,
            at: run.finished_at.unwrap_or(run.queued_at),
            link: format!("{}{}", state.public_address(), tidemark_app::links::run(run.id)),
            changes: changes.iter().filter(|change| webhook.hears_of(change.kind)).cloned().collect(),
        };
        if !alert.changes.is_empty() {
            store.queue_alert(&scope, &webhook.name, &alert)?;
            state.workspace.notify();
        }
    }
    Ok(())
}

fn deliver(store: &Store, settings: &Settings, delivery: &Delivery) -> Result<()> {
    let sent = match settings.alerts.iter().find(|webhook| webhook.name == delivery.webhook) {
        Some(webhook) => webhook::send(webhook, delivery),
        None => Err(Refusal { reason: "it is no longer in tidemark.yml".to_owned(), retry_after: None }),
    };
    let Err(Refusal { reason, retry_after }) = sent else {
        tracing::info!(webhook = delivery.webhook, run = delivery.alert.run_id, "alert delivered");
        return store.end_delivery(delivery.id, None, None);
    };
    let backoff =
        Duration::from_secs(2).saturating_mul(3_u32.saturating_pow(delivery.attempts.saturating_sub(1)));
    let retry_in = retry_after
        .filter(|_| delivery.attempts < MAX_ATTEMPTS)
        .map(|asked| asked.min(LONGEST_ASKED_WAIT).max(backoff.min(LONGEST_WAIT)));
    tracing::warn!(
        webhook = delivery.webhook,
        will_retry = retry_in.is_some(),
        "alert not delivered: {reason}"
    );
    store.end_delivery(delivery.id, Some(&reason), retry_in)
}
