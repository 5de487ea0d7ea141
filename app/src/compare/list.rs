//! Every incremental model with its last verdict.

use leptos::prelude::*;
use tidemark_report::compare::{ComparedModel, VerdictSummary};

use super::{badge, count_cell, list_compared, verdict_look};
use crate::links;
use crate::runs::RunButton;
use crate::ui::{Ago, Card, Empty, ErrorView, Heading, Icon, Page, Table, load};

#[component]
pub fn ComparisonsPage() -> impl IntoView {
    let models = load(|| (), |()| list_compared());
    let is_empty = Signal::derive(move || models.map(|(models, _)| models.is_empty()).unwrap_or(true));
    view! {
        <Page
            title="Compare"
            subtitle="Each incremental table, held against what a full refresh of its own SQL would give."
            actions=move || view! { <RunButton command="compare" label="Compare all" icon=Icon::Compare primary=true disabled=is_empty /> }
        >
            {models.view(|(models, error)| view! {
                {error.map(|diagnostic| view! { <ErrorView diagnostic /> })}
                {table(&models)}
            })}
        </Page>
    }
}

fn table(models: &[ComparedModel]) -> AnyView {
    if models.is_empty() {
        let detail = "Views and tables are built anew by each run, so only an incremental model can drift.";
        return view! { <Card><Empty title="No incremental models" detail icon=Icon::Compare /></Card> }
            .into_any();
    }
    let mut headings = vec!["Model".into(), "Verdict".into()];
    headings.extend(["Drift", "Pending", "Equal"].map(Heading::number));
    headings.extend(["Compared", "Strategy", "Key"].map(Heading::from));
    let rows = models.iter().map(row).collect_view();
    view! { <Card flush=true><Table label="Incremental models" headings>{rows}</Table></Card> }.into_any()
}

fn row(model: &ComparedModel) -> AnyView {
    let unknown = || view! { <td class="muted" colspan="4"></td> }.into_any();
    view! {
        <tr>
            <td><a href=links::compare(&model.name)>{model.name.clone()}</a></td>
            <td>{badge(verdict_look(model.latest.as_ref()))}</td>
            {model.latest.as_ref().map_or_else(unknown, verdict_cells)}
            <td><span class="tag">{model.strategy.clone()}</span></td>
            <td class="mono muted">{if model.key.is_empty() { "none".to_owned() } else { model.key.join(", ") }}</td>
        </tr>
    }
    .into_any()
}

/// Drift, pending, equal, and when and what was compared.
pub(super) fn verdict_cells(summary: &VerdictSummary) -> AnyView {
    let scope = (!summary.scope.is_whole())
        .then(|| view! { <span class="muted small">" · "{summary.scope.to_string()}</span> });
    view! {
        {[summary.drift.total(), summary.pending.total(), summary.equal].map(count_cell).into_iter().collect_view()}
        <td><Ago at=summary.compared_at />{scope}</td>
    }
    .into_any()
}
