//! Each schedule with its last and next runs, and the latest alerts.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::runs::RunSummary;
use tidemark_report::schedules::{Delivery, ScheduleStatus, SchedulesOverview};

use super::{list_schedules, run_schedule};
use crate::links;
use crate::runs::{reload_while, run_badge, run_look};
use crate::ui::{
    Ago, Badge, Button, Card, CodeBlock, Empty, ErrorView, Fact, Heading, Icon, Page, StatusMark, Table,
    Task, Tone, format, load, task, use_may,
};

const SCHEDULE_EXAMPLE: &str = "schedules:
  - name: nightly
    cron: \"0 2 * * *\"
    time_zone: Europe/Berlin
    commands: [source freshness, seed, snapshot, build]";

const ALERT_EXAMPLE: &str = "alerts:
  - name: data-team
    url_env: SLACK_WEBHOOK_URL
    format: slack";

#[component]
pub fn SchedulesPage() -> impl IntoView {
    let overview = load(|| (), |()| list_schedules());
    reload_while(overview, |overview| overview.schedules.iter().any(is_running));
    let (start, may_run) = (task(), use_may(Role::Operator));
    let content = move |SchedulesOverview { schedules, webhooks, deliveries, problem }| {
        let none = schedules.is_empty().then(|| {
            let detail = "Add one to tidemark.yml, beside dbt_project.yml. It takes effect when the file is saved.";
            view! { <Card><Empty title="No schedules" icon=Icon::Calendar detail><CodeBlock code=SCHEDULE_EXAMPLE /></Empty></Card> }
        });
        view! {
            {problem.map(|diagnostic| view! { <ErrorView diagnostic /> })}
            {none}
            {schedules.into_iter().map(|schedule| schedule_card(schedule, start, may_run)).collect_view()}
            {alerts_card(&webhooks, deliveries)}
        }
    };
    view! {
        <Page title="Schedules" subtitle="Commands that run by themselves, and the alerts that tell of trouble.">
            {start.view(|_| ())}
            {overview.view(content)}
        </Page>
    }
}

fn is_running(schedule: &ScheduleStatus) -> bool {
    schedule.runs.first().is_some_and(|run| !run.state.is_over())
}

fn schedule_card(schedule: ScheduleStatus, start: Task<i64>, may_run: Signal<bool>) -> AnyView {
    let busy = is_running(&schedule);
    let ScheduleStatus { name, cron, description, time_zone, commands, next_at, runs, passed_over_at } =
        schedule;
    let all_runs = format!("/runs?schedule={}", links::encode(&name));
    let chosen = name.clone();
    let run_now = move || start.run(run_schedule(chosen.clone()));
    let actions = move || {
        view! {
            <a class="button quiet" href=all_runs>"All runs"</a>
            <Button icon=Icon::Play busy disabled=Signal::derive(move || !may_run.get()) on_click=run_now>"Run now"</Button>
        }
    };
    let next = match next_at {
        Some(at) => {
            view! { <Ago at /><span class="muted">{format!(" · {}", format::time(at))}</span> }.into_any()
        }
        None => "Not on this target".into_any(),
    };
    let last = match runs.first() {
        Some(run) => {
            view! { <a class="row" href=links::run(run.id)>{run_badge(run)}<Ago at=run.queued_at /></a> }
                .into_any()
        }
        None => "Never".into_any(),
    };
    let marks = (!runs.is_empty()).then(|| {
        let marks = runs.iter().rev().map(run_mark).collect_view();
        view! { <Fact label="Recent runs"><div class="row schedule-marks">{marks}</div></Fact> }
    });
    let steps = commands.into_iter().map(|command| view! { <li><code>{command}</code></li> }).collect_view();
    view! {
        <Card title=name subtitle=format!("{} ({cron}, {time_zone})", description.trim_end_matches('.')) actions>
            <ol class="schedule-steps" aria-label="Commands">{steps}</ol>
            <dl class="facts inline">
                <Fact label="Next run">{next}</Fact>
                <Fact label="Last run">{last}</Fact>
                {marks}
                {passed_over_at.map(|at| view! { <Fact label="Last firing passed over"><Ago at /></Fact> })}
            </dl>
        </Card>
    }
    .into_any()
}

fn run_mark(run: &RunSummary) -> AnyView {
    let (tone, state) = run_look(run);
    let label = format!("{}: {state}, {}", run.command, format::time(run.queued_at));
    view! { <a href=links::run(run.id)><StatusMark tone label /></a> }.into_any()
}

fn alerts_card(webhooks: &[String], deliveries: Vec<Delivery>) -> AnyView {
    let body = match (deliveries.is_empty(), webhooks.is_empty()) {
        (true, true) => {
            let detail = "Name a webhook in tidemark.yml to hear of failed runs, stale sources and drift.";
            view! { <Empty title="No alerts are set up" icon=Icon::Alert detail><CodeBlock code=ALERT_EXAMPLE /></Empty> }.into_any()
        }
        (true, false) => {
            let detail =
                format!("Trouble, and recovery from it, will be reported to {}.", webhooks.join(", "));
            view! { <Empty title="Nothing to report so far" icon=Icon::Check detail /> }.into_any()
        }
        (false, _) => {
            let headings = ["Alert", "Webhook", "Delivery", "When"].map(Heading::from).to_vec();
            view! { <Table label="Alerts" headings>{deliveries.into_iter().map(delivery_row).collect_view()}</Table> }.into_any()
        }
    };
    view! { <Card title="Alerts" flush=true>{body}</Card> }.into_any()
}

fn delivery_row(delivery: Delivery) -> AnyView {
    let Delivery { webhook, alert, error, .. } = delivery;
    let (tone, label) = match (delivery.delivered_at, delivery.next_attempt_at, &error) {
        (Some(_), ..) => (Tone::Good, "Delivered"),
        (None, Some(_), None) => (Tone::Info, "Sending"),
        (None, Some(_), Some(_)) => (Tone::Warn, "Retrying"),
        (None, None, _) => (Tone::Bad, "Given up"),
    };
    let first = alert.changes.first().map(|change| change.text.replace('`', ""));
    let more = (alert.changes.len() > 1)
        .then(|| format!(" (+{})", format::plural(alert.changes.len() - 1, "other change")));
    view! {
        <tr>
            <td><a href=links::run(alert.run_id)>{first}</a><span class="muted">{more}</span></td>
            <td class="nowrap">{webhook}</td>
            <td><Badge tone label />{error.map(|error| view! { <div class="muted small">{error}</div> })}</td>
            <td><Ago at=alert.at /></td>
        </tr>
    }
    .into_any()
}
