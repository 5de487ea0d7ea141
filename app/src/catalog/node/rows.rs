//! Rows from the database: a node's first, or those that fail a test.

use leptos::prelude::*;
use tidemark_report::grid::Grid;

use crate::catalog::{ColumnDetail, Kind, NodeDetail, Presence, SAMPLE_ROWS, requests};
use crate::ui::{Card, DataTable, Empty, Heading, Icon, format, load_later};

#[component]
pub fn Preview(node: NodeDetail) -> impl IntoView {
    let content = if node.presence == Presence::Absent {
        let detail = format!("The database has no {}.", node.relation.unwrap_or_default());
        view! { <Empty icon=Icon::Table title="There are no rows to show" detail /> }.into_any()
    } else {
        view! { <Sample id=node.node.id of_test={node.node.kind == Kind::Test} columns=node.columns /> }
            .into_any()
    };
    view! { <Card flush=true>{content}</Card> }
}

#[component]
pub fn Sample(id: String, of_test: bool, columns: Vec<ColumnDetail>) -> impl IntoView {
    load_later(move || id.clone(), requests::catalog_sample).view(move |Grid { columns: names, rows }| {
        if rows.is_empty() {
            let title = if of_test { "No row fails this test now" } else { "There are no rows" };
            return view! { <Empty icon=Icon::Table title /> }.into_any();
        }
        let heading = |name: String| match columns
            .iter()
            .find(|column| column.name == name)
            .and_then(|column| column.data_type.as_ref())
        {
            Some(data_type) => Heading::column(name, data_type),
            None => name.into(),
        };
        let caption = format!(
            "{}{}, read just now",
            if rows.len() as u64 == SAMPLE_ROWS { "The first " } else { "" },
            format::plural(rows.len(), if of_test { "failing row" } else { "row" }),
        );
        let headings = names.into_iter().map(heading).collect();
        view! {
            <DataTable label=caption.clone() headings rows />
            <p class="sample-caption">{caption}</p>
        }
        .into_any()
    })
}
