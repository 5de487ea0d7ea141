//! Checking a history, and mending it.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::snapshot::{Finding, Mending};

use super::page::Subject;
use super::parts::{Paging, changes_table, findings};
use super::server::{check_snapshot, mend_snapshot, preview_snapshot_mend};
use crate::ui::{
    Button, ButtonKind, Card, Empty, Icon, Notice, Task, Tone, format, load_later, task, use_may,
};

#[component]
pub(super) fn IntegrityTab(subject: Subject) -> impl IntoView {
    let mending: Task<Mending> = task();
    let source = move || (subject.name.get(), subject.revision(), mending.get().is_some());
    let check = load_later(source, move |(name, ..)| async move {
        // The check has been recorded, and the badge beside the title shows the record.
        check_snapshot(name).await.inspect(|_| subject.listed.reload())
    });
    let draw = move |found: Option<Vec<Finding>>| match found.unwrap_or_default() {
        found if found.is_empty() => {
            let detail = "No key has two open versions, and no version overlaps another, ends before it starts, \
                          lies in the future, lacks a start or shares its id.";
            view! { <Card><Empty title="The history is sound" detail icon=Icon::Check /></Card> }.into_any()
        }
        found => (findings(found), view! { <MendPreview subject mending /> }).into_any(),
    };
    let mended = |Mending { backup, .. }| {
        view! {
            <Notice tone=Tone::Good title="Mended">
                "The versions as they were are kept in " <code>{backup}</code> "."
            </Notice>
        }
    };
    (mending.view(mended), check.view(draw))
}

#[component]
fn MendPreview(subject: Subject, mending: Task<Mending>) -> impl IntoView {
    let (paging, may_mend) = (Paging::new(), use_may(Role::Operator));
    let source = move || (subject.name.get(), paging.slice(), subject.revision());
    let preview = load_later(source, |(name, slice, _)| preview_snapshot_mend(name, slice));
    preview.view(move |Mending { changes, token, .. }| {
        let label = format!("Mend {}", format::plural(changes.counts.total(), "version"));
        let actions = move || {
            let mend = move || mending.run(mend_snapshot(subject.name.get_untracked(), token.clone()));
            let disabled = Signal::derive(move || !may_mend.get());
            view! {
                <Button icon=Icon::Refresh on_click=move || preview.reload()>"Look again"</Button>
                <Button kind=ButtonKind::Primary icon=Icon::Wrench busy=mending.busy() disabled on_click=mend>{label}</Button>
            }
        };
        let subtitle = "Only dates and ids change, and only exact copies are dropped. The old versions are kept in a table.";
        view! { <Card title="What mending would do" subtitle actions flush=true>{changes_table(changes, paging)}</Card> }
    })
}
