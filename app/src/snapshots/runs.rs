//! The last run with its undo, and the preview of the next.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::snapshot::{Concern, PastRun, Preview, Summary};

use super::page::Subject;
use super::parts::{Paging, changes_table, count_filters, count_marks, findings};
use super::server::{last_snapshot_changes, preview_snapshot, undo_snapshot};
use crate::runs::RunButton;
use crate::ui::{
    Ago, Badge, Button, Card, Confirm, Empty, Icon, Notice, Table, Task, Tone, format, load_later, task,
    use_may,
};

fn remarks(summary: Summary) -> AnyView {
    let alterations = (!summary.alterations.is_empty()).then(|| {
        let lines = summary.alterations.into_iter().map(|line| view! { <p>{line}</p> }).collect_view();
        view! { <Notice tone=Tone::Info title="The table's columns change with its source">{lines}</Notice> }
    });
    (findings(summary.findings), alterations).into_any()
}

#[component]
pub(super) fn LastRunTab(subject: Subject) -> impl IntoView {
    let runs = Memo::new(move |_| subject.read(|overview| Some(overview.runs.clone())).unwrap_or_default());
    let undoing = task();
    let undone =
        |summary: Summary| view! { <Notice tone=Tone::Good title=format!("Undone: {}", summary.counts) /> };
    let content = move || {
        let runs = runs.get();
        let latest = runs.iter().find(|run| !run.is_undone).cloned();
        let written = runs.iter().find(|run| run.is_undoable).cloned();
        let quiet = latest.as_ref().filter(|run| run.summary.counts.total() == 0).map(|run| {
            let at = run.ran_at;
            view! { <Notice tone=Tone::Good title="The last run found nothing to record">"It ran " <Ago at /> "."</Notice> }
        });
        let past = if runs.is_empty() {
            let detail = "Another tool built this table. Tidemark continues it from its next run.";
            view! { <Card><Empty title="No run is recorded" detail icon=Icon::History /></Card> }.into_any()
        } else {
            past_runs(&runs)
        };
        (
            quiet,
            latest.map(|run| remarks(run.summary)),
            written.map(|run| view! { <WrittenRows subject run undoing /> }),
            past,
        )
    };
    (undoing.view(undone), content)
}

#[component]
fn WrittenRows(subject: Subject, run: PastRun, undoing: Task<Summary>) -> impl IntoView {
    let (paging, asking, may_undo) = (Paging::new(), RwSignal::new(false), use_may(Role::Operator));
    let rows = load_later(
        move || (subject.name.get(), paging.slice()),
        |(name, slice)| last_snapshot_changes(name, slice),
    );
    let (id, counts) = (run.id, run.summary.counts);
    let undo = move || undoing.run(undo_snapshot(subject.name.get_untracked(), id));
    let question = format!(
        "The table goes back to exactly what it was before the run recorded {counts}. \
         A value that the source has overwritten since then is lost for good."
    );
    let actions = move || {
        let disabled = Signal::derive(move || !may_undo.get());
        view! { <Button icon=Icon::History busy=undoing.busy() disabled on_click=move || asking.set(true)>"Undo this run"</Button> }
    };
    view! {
        {count_filters(counts, paging)}
        <Card title="Recorded rows" subtitle=format!("By the run of {}", format::time(run.ran_at)) actions flush=true>
            {rows.view(move |changes| changes_table(changes, paging))}
        </Card>
        <Confirm open=asking title="Undo this run?" question action="Undo the run" on_confirm=undo />
    }
}

fn past_runs(runs: &[PastRun]) -> AnyView {
    let row = |run: &PastRun| {
        let concerns =
            run.summary.findings.iter().map(|finding| finding.concern.title()).collect::<Vec<_>>().join("; ");
        view! {
            <tr>
                <td><Ago at=run.ran_at /></td>
                <td>
                    <div class="row">
                        {count_marks(run.summary.counts)}
                        {run.is_undone.then(|| view! { <Badge tone=Tone::Unknown label="Undone" /> })}
                    </div>
                </td>
                <td class="muted">{concerns}</td>
            </tr>
        }
    };
    let (headings, rows) =
        (vec!["When".into(), "Recorded".into(), "Noticed".into()], runs.iter().map(row).collect_view());
    view! { <Card title="Recent runs" flush=true><Table label="Recent runs" headings>{rows}</Table></Card> }
        .into_any()
}

#[component]
pub(super) fn PreviewTab(subject: Subject) -> impl IntoView {
    let paging = Paging::new();
    let source = move || (subject.name.get(), paging.slice(), subject.revision());
    let preview = load_later(source, |(name, slice, _)| preview_snapshot(name, slice));
    let draw = move |Preview { summary, changes }| {
        let confirmation = summary.finding(Concern::MassDeletion).map(|finding| {
            let confirm = format!("Close {} as deleted?", format::plural(finding.keys, "key"));
            let command = subject.command(&["--allow-mass-delete"]);
            view! { <div class="row"><RunButton command label="Run and record the deletions" icon=Icon::Trash confirm /></div> }
        });
        let actions = move || {
            let busy = Signal::derive(move || preview.is_pending());
            view! { <Button icon=Icon::Refresh busy on_click=move || preview.reload()>"Look again"</Button> }
        };
        view! {
            {remarks(summary)}
            {confirmation}
            {count_filters(changes.counts, paging)}
            <Card title="What a run would record" subtitle="Nothing has been written." actions flush=true>
                {changes_table(changes, paging)}
            </Card>
        }
    };
    preview.view(draw)
}
