//! The table as of one moment, and what changed between two.

use leptos::prelude::*;
use tidemark_report::snapshot::{AsOf, Changes, PAGE_ROWS};

use super::page::Subject;
use super::parts::{Paging, changes_table, count_filters};
use super::server::{diff_snapshot, snapshot_as_of};
use crate::links::{self, encode};
use crate::ui::{
    Button, Card, CodeBlock, DataTable, Empty, Field, Icon, Pager, Query, TextInput, draft_of, format, icon,
    load_later, query,
};

const EXAMPLE: &str = "2025-03-01 14:30";

fn or_default(moment: Query, default: &'static str) -> impl Fn() -> String + Copy + Send + Sync {
    move || Some(moment.get()).filter(|typed| !typed.trim().is_empty()).unwrap_or_else(|| default.to_owned())
}

fn export_link(subject: Subject, at: &str, since: Option<&str>) -> AnyView {
    let since = since.map_or_default(|since| format!("&since={}", encode(since)));
    let href =
        format!("{}/export.csv?at={}{since}", links::snapshot(&subject.name.get_untracked()), encode(at));
    view! { <a class="button" href=href rel="external">{icon(Icon::Download)}"Export CSV"</a> }.into_any()
}

#[component]
pub(super) fn AsOfTab(subject: Subject) -> impl IntoView {
    let (at, paging) = (query("at"), Paging::new());
    let moment = or_default(at, "now");
    let typed = draft_of(moment);
    let source = move || (subject.name.get(), moment(), paging.number(), subject.revision());
    let rows = load_later(source, |(name, moment, page, _)| snapshot_as_of(name, moment, page));
    let show = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        at.set_with(&typed.get_untracked(), &[("page", "")]);
    };
    let draw = move |AsOf { total, grid, join_sql }| {
        let moment = moment();
        let title = format!("{} as of {moment}", format::plural(total, "row"));
        let table = if total == 0 {
            view! { <Empty title="No row was valid at that moment" icon=Icon::Clock /> }.into_any()
        } else {
            view! { <DataTable label="Rows" headings=grid.columns.into_iter().map(Into::into).collect() rows=grid.rows /> }.into_any()
        };
        view! {
            <Card title actions=move || export_link(subject, &moment, None) flush=true>
                {table}
                <Pager query=paging.page total page_size=PAGE_ROWS />
            </Card>
            <Card title="Point-in-time join" subtitle="Gives each event the version that was true when it happened.">
                <CodeBlock code=join_sql />
            </Card>
        }
    };
    view! {
        <form class="snapshot-form" on:submit=show>
            <Field label="Moment"><TextInput value=typed placeholder=EXAMPLE /></Field>
            <Button icon=Icon::Clock>"Show"</Button>
            {format_hint()}
        </form>
        {rows.view(draw)}
    }
}

fn format_hint() -> AnyView {
    view! { <p class="muted small">"Such as " {EXAMPLE} ", yesterday or now, in the database's time zone."</p> }.into_any()
}

#[component]
pub(super) fn DiffTab(subject: Subject) -> impl IntoView {
    let (since, at, paging) = (query("since"), query("at"), Paging::new());
    let (from, to) = (or_default(since, "yesterday"), or_default(at, "now"));
    let (typed_from, typed_to) = (draft_of(from), draft_of(to));
    let source = move || (subject.name.get(), from(), to(), paging.slice(), subject.revision());
    let changes = load_later(source, |(name, from, to, slice, _)| diff_snapshot(name, from, to, slice));
    let show = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        since.set_with(&typed_from.get_untracked(), &[("at", &typed_to.get_untracked()), ("page", "")]);
    };
    let draw = move |changes: Changes| {
        let (from, to) = (from(), to());
        let title = format!("From {from} to {to}");
        view! {
            {count_filters(changes.counts, paging)}
            <Card title actions=move || export_link(subject, &to, Some(&from)) flush=true>
                {changes_table(changes, paging)}
            </Card>
        }
    };
    view! {
        <form class="snapshot-form" on:submit=show>
            <Field label="From"><TextInput value=typed_from placeholder=EXAMPLE /></Field>
            <Field label="To"><TextInput value=typed_to placeholder=EXAMPLE /></Field>
            <Button icon=Icon::Compare>"Show changes"</Button>
            {format_hint()}
        </form>
        {changes.view(draw)}
    }
}
