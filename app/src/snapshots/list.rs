//! Every snapshot at a glance.

use leptos::prelude::*;

use super::parts::{count_marks, integrity_badge};
use super::server::{Listed, list_snapshots};
use super::sizes::Sizes;
use crate::links;
use crate::runs::RunButton;
use crate::ui::{Ago, Badge, Card, Empty, ErrorView, Heading, Icon, Page, StatusMark, Table, Tone, load};

#[component]
pub fn SnapshotsPage() -> impl IntoView {
    let snapshots = load(|| (), |()| list_snapshots());
    let sizes =
        Sizes::of(move || snapshots.get().into_iter().flatten().map(|listed| listed.overview).collect());
    let none = Signal::derive(move || snapshots.map(Vec::is_empty).unwrap_or(true));
    let actions = move || {
        view! {
            <RunButton command="snapshot --check" label="Check integrity" icon=Icon::Test disabled=none />
            <RunButton command="snapshot" label="Run all" primary=true disabled=none />
        }
    };
    view! {
        <Page title="Snapshots" subtitle="The history of tables that keep none of their own." actions>
            {snapshots.view(move |snapshots| table(&snapshots, sizes))}
        </Page>
    }
}

fn table(snapshots: &[Listed], sizes: Sizes) -> AnyView {
    if snapshots.is_empty() {
        let detail =
            "Describe one in a file under snapshots/, and each run records how its rows have changed.";
        return view! { <Card><Empty title="This project has no snapshots" detail icon=Icon::History /></Card> }.into_any();
    }
    let headings = vec![
        "Snapshot".into(),
        "Strategy".into(),
        "Key".into(),
        Heading::number("Versions"),
        Heading::number("Open rows"),
        "Last run".into(),
        "It recorded".into(),
        "Integrity".into(),
    ];
    let error = snapshots.iter().find_map(|listed| listed.error.clone());
    let rows = snapshots.iter().map(|listed| row(listed, sizes)).collect_view();
    view! {
        {error.map(|diagnostic| view! { <ErrorView diagnostic /> })}
        <Card flush=true><Table label="Snapshots" headings>{rows}</Table></Card>
    }
    .into_any()
}

fn row(Listed { overview, error }: &Listed, sizes: Sizes) -> AnyView {
    let href = links::snapshot(&overview.name);
    let [versions, open] = sizes.counts(&overview.name);
    let last = overview.runs.iter().find(|run| !run.is_undone);
    let when = match (last, error) {
        (_, Some(error)) => {
            view! { <Badge tone=Tone::Bad label="Cannot be read" title=error.message.clone() /> }.into_any()
        }
        (Some(run), _) => view! { <Ago at=run.ran_at /> }.into_any(),
        (None, _) if overview.has_table => view! { <span class="muted">"Not recorded"</span> }.into_any(),
        (None, _) => view! { <span class="muted">"Never"</span> }.into_any(),
    };
    let grave = last.and_then(|run| run.summary.findings.iter().find(|finding| finding.concern.is_grave()));
    view! {
        <tr>
            <td><a href=href.clone()>{overview.name.clone()}</a></td>
            <td>{overview.strategy.clone()}</td>
            <td class="mono">{overview.key.join(", ")}</td>
            <td class="number">{versions}</td>
            <td class="number">{open}</td>
            <td>{when}</td>
            <td>
                <div class="row">
                    {last.map(|run| count_marks(run.summary.counts))}
                    {grave.map(|finding| view! { <StatusMark tone=Tone::Warn label=finding.concern.title() /> })}
                </div>
            </td>
            <td><a href=format!("{href}?tab=integrity")>{integrity_badge(overview.integrity.as_ref())}</a></td>
        </tr>
    }
    .into_any()
}
