//! Where a column comes from and what it feeds.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::Caller;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::columns::{ColumnTrace, Making, Step};

use crate::catalog::{Site, site};
use crate::ui::{Notice, Tone, load};
use crate::{Problem, links};

/// Deeper steps are not indented further, so that they stay on a phone's screen.
const DEEPEST_INDENT: usize = 12;

/// What column lineage asks of the server.
pub trait Columns: Send + Sync {
    fn trace(&self, caller: &Caller, unique_id: &str, column: &str) -> Result<ColumnTrace, Problem>;
}

#[server(input = Json)]
async fn trace_column(unique_id: String, column: String) -> Result<ColumnTrace, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| backend.columns().trace(&caller, &unique_id, &column)).await
}

async fn fetch_trace((unique_id, column): (String, String)) -> Result<ColumnTrace, Problem> {
    if site().is_none() {
        return trace_column(unique_id, column).await;
    }
    let trace = Site::columns().await?.trace(&unique_id, &column, ColumnTrace::PAGE_STEPS);
    Ok(trace.ok_or_else(|| Diagnostic::new(format!("No lineage is known for `{column}`")))?)
}

#[component]
pub fn ColumnLineage(
    #[prop(into)] id: Signal<String>,
    #[prop(into)] column: Signal<String>,
) -> impl IntoView {
    load(move || (id.get(), column.get()), fetch_trace).view(|trace| trace_view(&trace))
}

/// The two trees of a column, side by side.
fn trace_view(trace: &ColumnTrace) -> AnyView {
    let no_source = match trace.column.making {
        Making::Origin => "Its values start here.",
        Making::Unknown => "Unknown.",
        _ => "It reads no other column.",
    };
    let unknown = trace.column.unknown.clone().map(|reason| {
        view! { <Notice tone=Tone::Warn title="This column cannot be traced in full">{reason}</Notice> }
    });
    let truncated = trace.truncated.then(|| {
        let command = format!("tidemark lineage {}", trace.column.label());
        view! { <p class="muted small">"The rest is left out here. "<code>{command}</code>" prints all of it."</p> }
    });
    view! {
        <div class="column-lineage">
            {unknown}
            <div class="column-trees">
                <div>
                    <h3>"Comes from "<span class="tag">{trace.column.making.label()}</span></h3>
                    {tree(&trace.upstream, no_source)}
                </div>
                <div>
                    <h3>"Feeds"</h3>
                    {tree(&trace.downstream, "No column of another model is made from it.")}
                </div>
            </div>
            {truncated}
        </div>
    }
    .into_any()
}

fn tree(steps: &[Step], when_empty: &'static str) -> AnyView {
    if steps.is_empty() {
        return view! { <p class="muted">{when_empty}</p> }.into_any();
    }
    view! { <ul class="column-tree">{steps.iter().map(step_view).collect_view()}</ul> }.into_any()
}

fn step_view(step: &Step) -> AnyView {
    let name = view! {
        <span class="column-owner">{step.node.clone()}</span>
        {step.column.as_ref().map(|column| format!(".{column}"))}
    };
    let name = match (&step.unique_id, &step.column) {
        (Some(id), Some(column)) => view! { <a href=links::column(id, column)>{name}</a> }.into_any(),
        (Some(id), None) => view! { <a href=links::node(id)>{name}</a> }.into_any(),
        (None, _) => view! { <span title="Outside the project">{name}</span> }.into_any(),
    };
    let remark = format!("{}{}", step.remark(), if step.repeated { ", see above" } else { "" });
    view! {
        <li style=format!("--depth:{}", step.depth.min(DEEPEST_INDENT))>
            <span class="mono">{name}</span>
            <span class="column-remark" class:unknown=step.unknown.is_some()>{remark}</span>
        </li>
    }
    .into_any()
}
