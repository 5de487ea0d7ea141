//! Incremental tables against their full-refresh SQL.

mod breakdown;
mod list;
mod mend;
mod page;
mod rows;
mod totals;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
pub use list::ComparisonsPage;
pub use page::ComparePage;
use tidemark_diagnostic::Diagnostic;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::compare::{
    Class, ComparedModel, ModelComparisons, RowFilter, RowPage, Verdict, VerdictSummary,
};

use crate::Problem;
use crate::ui::{Badge, Tone};

/// What these pages ask of the server.
pub trait Compare: Send + Sync {
    /// Every incremental model, and why its verdicts are absent if they could not be read.
    fn models(&self) -> (Vec<ComparedModel>, Option<Diagnostic>);
    fn comparisons(&self, name: &str, id: Option<i64>) -> Result<ModelComparisons, Problem>;
    fn rows(&self, name: &str, id: i64, filter: &RowFilter) -> Result<RowPage, Problem>;
}

#[server(input = Json)]
async fn list_compared() -> Result<(Vec<ComparedModel>, Option<Diagnostic>), Problem> {
    crate::call(Role::Viewer, |backend| Ok::<_, Problem>(backend.compare().models())).await
}

#[server(input = Json)]
async fn read_comparisons(name: String, id: Option<i64>) -> Result<ModelComparisons, Problem> {
    crate::call(Role::Viewer, move |backend| backend.compare().comparisons(&name, id)).await
}

#[server(input = Json)]
async fn read_differing_rows(name: String, id: i64, filter: RowFilter) -> Result<RowPage, Problem> {
    crate::call(Role::Analyst, move |backend| backend.compare().rows(&name, id, &filter)).await
}

/// A verdict is green only while it speaks for the table as it now is.
fn verdict_look(summary: Option<&VerdictSummary>) -> (Tone, &'static str) {
    match summary {
        None => (Tone::Unknown, "Never compared"),
        Some(summary) if summary.outdated => (Tone::Unknown, "Rebuilt since"),
        Some(summary) => look_of(summary.verdict),
    }
}

fn look_of(verdict: Verdict) -> (Tone, &'static str) {
    match verdict {
        Verdict::Equal => (Tone::Good, "Equal"),
        Verdict::Pending => (Tone::Info, "Pending"),
        Verdict::Drift => (Tone::Bad, "Drift"),
    }
}

fn class_title(class: Class) -> &'static str {
    match class {
        Class::Missing => "Missing",
        Class::Changed => "Changed",
        Class::Extra => "Extra",
        Class::Duplicated => "Duplicated",
    }
}

fn badge((tone, label): (Tone, &'static str)) -> AnyView {
    view! { <Badge tone label /> }.into_any()
}

/// A count that recedes when it is zero.
fn count_cell(count: u64) -> AnyView {
    view! { <td class="number" class:muted=count == 0>{crate::ui::format::count(count)}</td> }.into_any()
}
