//! From a file to a loaded seed: choose, review, load, and build what depends on it.

use std::time::Duration;

use leptos::prelude::*;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::seed::{BULK_BYTES, Choices, Loaded, Preview, Staged, name_for};

use super::picker::Picker;
use super::{Proposal, load_seed, preview, preview_seed, reading};
use crate::dependents::dependent_links;
use crate::links;
use crate::runs::{RunButton, command_line};
use crate::ui::{
    Button, ButtonKind, Card, ErrorView, Field, Icon, Notice, Task, TextInput, Tone, format, icon,
    load_later, task,
};

const TYPING_PAUSE: Duration = Duration::from_millis(350);

/// Without `seed`, the person names one.
#[component]
pub fn Uploader(staged: RwSignal<Option<Staged>>, #[prop(optional)] seed: Option<String>) -> impl IntoView {
    let loading = task::<Loaded>();
    let done = RwSignal::new(None);
    Effect::new(move || {
        if let Some(Loaded::Done { version, preview, afterwards }) = loading.get() {
            done.set(Some((version, preview, afterwards)));
            staged.set(None);
        }
    });
    Effect::new(move || {
        if staged.read().is_some() {
            done.set(None);
            loading.clear();
        }
    });
    let title =
        if seed.is_some() { "Replace this seed's rows with a file" } else { "Upload a file as a seed" };
    view! {
        {move || done.get().map(|(version, preview, afterwards)| success(version, &preview, afterwards))}
        {move || match staged.get() {
            None => view! { <Picker staged title /> }.into_any(),
            Some(file) => view! { <Review file seed=seed.clone() loading on_cancel=move || staged.set(None) /> }.into_any(),
        }}
    }
}

#[component]
fn Review(
    file: Staged,
    seed: Option<String>,
    loading: Task<Loaded>,
    #[prop(into)] on_cancel: Callback<()>,
) -> impl IntoView {
    let asks_name = seed.is_none();
    let typed = RwSignal::new(seed.unwrap_or_else(|| name_for(&file.file_name)));
    let name = after_pause(typed);
    let choices = RwSignal::new(Choices::default());
    let Staged { id, file_name, bytes, restores } = file;
    let proposal = Memo::new(move |_| Proposal {
        upload: id.clone(),
        seed: name.get().trim().to_owned(),
        choices: choices.get(),
    });
    let refusals = RwSignal::new(0_u32);
    let preview =
        load_later(move || (proposal.get(), refusals.get()), |(proposal, _)| preview_seed(proposal));
    Effect::new(move || {
        if matches!(loading.get(), Some(Loaded::Outdated(_) | Loaded::Blocked(_))) {
            refusals.update(|count| *count += 1);
        }
    });
    let is_stale = Signal::derive(move || preview.is_pending() || typed.get() != name.get());
    let note = RwSignal::new(restores.map_or(String::new(), |number| format!("Restores version {number}")));
    let load = move || {
        if let Some(state) = preview.map(|preview| preview.state.clone()) {
            loading.run(load_seed(proposal.get(), state, note.get()));
        }
    };
    let is_blocked = Signal::derive(move || is_stale.get() || preview.map(Preview::can_load) != Some(true));
    let editable = restores.is_none().then_some(choices);
    let body = move |preview: Preview| {
        view! {
            {preview::obstacles(&preview, editable)}
            {preview::effects(&preview)}
            {reading::columns(&preview, editable)}
            {reading::layout(&preview, editable)}
        }
    };
    view! {
        <Card>
            <div class="upload-head">
                <div class="row">
                    {icon(Icon::Table)}
                    <strong>{restores.map_or(file_name, |number| format!("Restoring version {number}"))}</strong>
                    <span class="muted">{format::bytes(bytes)}</span>
                </div>
                {asks_name.then(|| view! { <Field label="Seed name"><TextInput value=typed /></Field> })}
                <Button on_click=on_cancel>{if restores.is_some() { "Cancel" } else { "Choose another file" }}</Button>
            </div>
        </Card>
        {(bytes > BULK_BYTES).then(|| view! {
            <Notice tone=Tone::Info title="This is a large file for a seed">
                "Seeds are kept in git, and this one takes a while to check. Bulk data belongs in a source."
            </Notice>
        })}
        <div class="stack upload-preview" aria-busy=move || is_stale.get().then_some("true")>{preview.view(body)}</div>
        <div class="upload-footer">
            {loading.view(|loaded| refusal(&loaded))}
            <div class="upload-action">
                <p role="status">
                    {move || match preview.map(consequence) {
                        _ if loading.busy().get() => "Loading the table and writing the file…".to_owned(),
                        _ if is_stale.get() => "Checking every row…".to_owned(),
                        text => text.unwrap_or_default(),
                    }}
                </p>
                <TextInput value=note placeholder="Note: what changed, and why" attr:aria-label="Note" attr:maxlength="500" />
                <Button kind=ButtonKind::Primary icon=Icon::Upload disabled=is_blocked busy=loading.busy() on_click=load>
                    {move || preview.map(|preview| action(preview, restores)).unwrap_or_else(|| "Load".to_owned())}
                </Button>
            </div>
        </div>
    }
}

/// Follows `typed` once the typing has paused.
fn after_pause(typed: RwSignal<String>) -> Signal<String> {
    let settled = RwSignal::new(typed.get_untracked());
    Effect::new(move || {
        let text = typed.get();
        let settle = move || {
            if typed.try_get_untracked().as_ref() == Some(&text) {
                settled.set(text);
            }
        };
        set_timeout(settle, TYPING_PAUSE);
    });
    settled.into()
}

fn action(preview: &Preview, restores: Option<i32>) -> String {
    let (seed, rows) = (&preview.seed, format::plural(preview.rows, "row"));
    match restores {
        Some(number) => format!("Restore version {number}"),
        None if preview.columns.is_empty() => "Load".to_owned(),
        None if preview.is_new => format!("Create {seed} with {rows}"),
        None => format!("Replace {seed} with {rows}"),
    }
}

fn consequence(preview: &Preview) -> String {
    let obstacle = if preview.can_load() {
        return format!("This writes the table {} and {}.", preview.relation, preview.files.join(" and "));
    } else if !preview.questions.is_empty() {
        "a question above needs an answer"
    } else if preview.bad_cells.count > 0 {
        "some cells cannot be loaded"
    } else if preview.errors.is_empty() {
        "a test fails on the new rows"
    } else {
        "see the problem above"
    };
    format!("Not ready: {obstacle}. Nothing has been changed.")
}

fn refusal(loaded: &Loaded) -> AnyView {
    let title = match loaded {
        Loaded::Done { .. } => return ().into_any(),
        Loaded::Outdated(_) => "Someone changed this seed after your preview, so nothing was loaded",
        Loaded::Blocked(_) => "The file no longer passes its checks, so nothing was loaded",
    };
    view! { <Notice tone=Tone::Warn title>"The preview has been renewed. Look it over before you load."</Notice> }.into_any()
}

fn success(version: Option<i32>, preview: &Preview, afterwards: Option<Diagnostic>) -> AnyView {
    let Preview { seed, rows, relation, files, dependents, .. } = preview.clone();
    let title = format!("Loaded {} into {relation}", format::plural(rows, "row"));
    let version = version
        .map_or("No history is kept in this database.".to_owned(), |n| format!("This is version {n}."));
    let written = format!("{version} Commit {} to keep the change in git. ", files.join(" and "));
    let selector = format!("{seed}+");
    let build = (!dependents.is_empty()).then(|| {
        let links = dependent_links(&dependents, dependents.len(), &selector);
        view! {
            <Card title="Build what depends on it" subtitle="Tables that were built from the old rows keep them until then.">
                <div class="stack">
                    {links}
                    <RunButton command=command_line(["build", "--select", &selector]) label="Build dependents" primary=true />
                </div>
            </Card>
        }
    });
    view! {
        <Notice tone=Tone::Good title>{written}<a href=links::seed(&seed)>"See the rows"</a></Notice>
        {afterwards.map(|error| view! { <ErrorView diagnostic=error.context("After the load") /> })}
        {build}
    }
    .into_any()
}
