//! The ways to put a table right: a repair, a run, a full refresh, and the undoing of a repair.

use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::compare::{Comparison, ModelComparisons, RepairPlan, Scope, Verdict};
use tidemark_report::runs::{RunState, RunSummary};

use crate::links;
use crate::runs::{RunButton, command_line};
use crate::ui::{
    Ago, Button, ButtonKind, Card, Change, Checkbox, Dialog, Icon, Loaded, change_mark, format, use_may,
};

/// How many downstream tables are named.
const TABLES_NAMED: usize = 20;

/// The newest comparison, if it is the one shown and the table has not been rebuilt since.
fn current(page: &ModelComparisons) -> Option<&Comparison> {
    let (summary, comparison) = page.shown.as_ref()?;
    (page.history.first()?.id == summary.id && !summary.outdated).then_some(comparison)
}

/// It stays in the page while hidden, so that its buttons keep following their runs.
#[component]
pub(super) fn Mend(page: Loaded<ModelComparisons>) -> impl IntoView {
    let command = move |words: &'static [&'static str]| {
        Signal::derive(move || {
            let selector = page.map(|page| page.model.selector.clone()).unwrap_or_default();
            command_line(words.iter().copied().chain(["--select", &selector]))
        })
    };
    let holds = move |test: fn(&Comparison) -> bool| {
        page.map(|page| current(page).is_some_and(test)).unwrap_or(false)
    };
    let repair = move || page.map(|page| page.repair.clone()).flatten();
    let is_needed = move || holds(|found| found.verdict != Verdict::Equal) || repair().is_some();
    let (previewing, may_repair) = (RwSignal::new(false), use_may(Role::Operator));
    let is_repairable = move || may_repair.get() && holds(|found| RepairPlan::of(found, true).writes() > 0);
    let refresh_question = "A full refresh builds the table anew. Rows that the source no longer has are lost, and it cannot be undone.";
    let last_repair = move || {
        repair().map(
            |repair| view! { <p>"Repaired "<Ago at=repair.repaired_at />{format!(": {}.", repair.plan)}</p> },
        )
    };
    view! {
        <div hidden=move || !is_needed()>
            <Card title="Put it right" subtitle="A repair rewrites only the keys that differ, and can be undone.">
                <div class="row">
                    <Button kind=ButtonKind::Primary icon=Icon::Wrench disabled=Signal::derive(move || !is_repairable()) on_click=move || previewing.set(true)>
                        "Preview repair"
                    </Button>
                    <RunButton command=command(&["run"]) label="Run the model" />
                    <RunButton command=command(&["run", "--full-refresh"]) label="Full refresh" icon=Icon::Refresh confirm=refresh_question />
                </div>
                <div class="row" hidden=move || repair().is_none()>
                    {last_repair}
                    <RunButton command=command(&["repair", "--undo"]) label="Undo repair" icon=Icon::History confirm="The rows that the repair replaced are put back, and the rows that it inserted are deleted." />
                </div>
                {move || page.map(downstream).flatten()}
            </Card>
        </div>
        <Dialog open=previewing title="Repair">
            <Preview page previewing />
        </Dialog>
    }
}

fn downstream(page: &ModelComparisons) -> Option<AnyView> {
    let tables = page.downstream.iter().take(TABLES_NAMED).enumerate();
    let tables = tables
        .map(
            |(at, (id, name))| view! { {(at > 0).then_some(", ")}<a href=links::node(id)>{name.clone()}</a> },
        )
        .collect_view();
    let more = format::more(page.downstream.len(), TABLES_NAMED).map(|more| format!(" {more}"));
    let graph = links::lineage(&format!("{}+", page.model.name));
    (!page.downstream.is_empty()).then(|| {
        view! { <p class="compare-downstream"><span class="muted">"Rebuild afterwards: "</span>{tables}{more}" · "<a href=graph>"show in the graph"</a></p> }.into_any()
    })
}

#[component]
fn Preview(page: Loaded<ModelComparisons>, previewing: RwSignal<bool>) -> impl IntoView {
    let Some((selector, found)) =
        untrack(|| page.map(|page| Some((page.model.selector.clone(), current(page)?.clone())))).flatten()
    else {
        return ().into_any();
    };
    let (delete_extra, has_extra, found) =
        (RwSignal::new(false), RepairPlan::of(&found, false).keep > 0, StoredValue::new(found));
    let plan = move || found.with_value(|found| RepairPlan::of(found, delete_extra.get()));
    let counted =
        move |count: u64| format!("{} {}", format::count(count), found.with_value(|found| found.unit(count)));
    let command = Signal::derive(move || {
        // A filter is SQL, which a page may not send. The model's own applies by itself.
        let (scope, fingerprint) = found
            .with_value(|found| (Scope { filter: None, ..found.scope.clone() }, found.fingerprint.clone()));
        let (flags, delete) = (scope.flags(), delete_extra.get().then_some("--delete-extra"));
        command_line(
            ["repair", "--select", &selector, "--expect", &fingerprint]
                .into_iter()
                .chain(flags.iter().map(String::as_str))
                .chain(delete),
        )
    });
    let effects = move || {
        let RepairPlan { insert, rewrite, deduplicate, delete, keep } = plan();
        let lines = [
            (insert, Change::Added, "Insert", "that the table lacks"),
            (rewrite, Change::Changed, "Rewrite", "with other values"),
            (deduplicate, Change::Changed, "Rewrite", "stored too often"),
            (delete, Change::Removed, "Delete", "that the model no longer gives"),
            (keep, Change::Same, "Keep", "that the model no longer gives"),
        ];
        let lines = lines.into_iter().filter(|(count, ..)| *count > 0);
        lines.map(|(count, change, verb, which)| view! { <li>{change_mark(change, verb)}{format!("{} {which}", counted(count))}</li> }).collect_view()
    };
    let choice = has_extra.then(|| {
        view! { <Checkbox label="Delete the extra rows. Leave them if they are history that the source has purged." checked=delete_extra on_change=move |on: bool| delete_extra.set(on) /> }
    });
    let pending = found.with_value(|found| if found.scope.is_whole() { found.pending.total() } else { 0 });
    let pending = (pending > 0).then(|| view! { <p>{format!("That includes the {} that the next run would have picked up.", counted(pending))}</p> });
    let close = Callback::new(move |run: RunSummary| previewing.set(matches!(run.state, RunState::Failed)));
    view! {
        <ul class="repair-effects">{effects}</ul>
        {pending}
        {choice}
        <p class="muted small">"It takes one transaction under the model's lock, and stops if the drift is no longer what is shown here. The replaced rows are kept."</p>
        <div class="dialog-actions">
            <Button on_click=move || previewing.set(false)>"Back"</Button>
            <RunButton
                command
                label=Signal::derive(move || format!("Repair {}", counted(plan().writes())))
                icon=Icon::Wrench
                primary=true
                disabled=Signal::derive(move || plan().writes() == 0)
                on_done=close
            />
        </div>
    }
    .into_any()
}
