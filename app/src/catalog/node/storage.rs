//! How a node is stored and computed: missing indexes, partitions and the query plan.

use leptos::prelude::*;
use tidemark_report::housekeeping::{IndexAdvice, PartitionSize};

use crate::catalog::{Kind, NodeDetail, requests};
use crate::ui::{Card, CodeBlock, Heading, Notice, Table, Tone, format, load, load_later};

#[component]
pub fn Storage(node: NodeDetail) -> impl IntoView {
    let id = StoredValue::new(node.node.id);
    let storage = load(move || id.get_value(), requests::catalog_storage).view(|storage| {
        let indexes = if storage.missing_indexes.is_empty() {
            view! { <p class="muted">"No index is missing on a unique key, watermark or load time."</p> }
                .into_any()
        } else {
            storage.missing_indexes.into_iter().map(advice).collect_view().into_any()
        };
        view! {
            <Card title="Indexes">{indexes}</Card>
            {(!storage.layout.is_empty()).then(|| layout(&storage.layout, storage.partitions))}
        }
    });
    let plan = (node.node.kind == Kind::Model).then(|| {
        let plan = load_later(move || id.get_value(), requests::catalog_plan);
        view! {
            <Card title="Query plan" subtitle="What PostgreSQL would do on the next run. Nothing is run to find out." flush=true>
                {plan.view(|plan| view! { <CodeBlock code=plan.text /> })}
            </Card>
        }
    });
    (storage, plan)
}

fn advice(advice: IndexAdvice) -> AnyView {
    let config = advice.config.map(|code| {
        view! {
            <p class="muted">"To keep it through rebuilds, add this to the node's "<code>"indexes"</code>":"</p>
            <CodeBlock code />
        }
    });
    view! {
        <Notice tone=Tone::Info title=format!("An index on {} would help", advice.columns.join(", "))>{advice.reason}</Notice>
        <CodeBlock code=advice.statement />
        {config}
    }
    .into_any()
}

fn layout(layout: &[String], partitions: Vec<PartitionSize>) -> AnyView {
    let row = |partition: PartitionSize| {
        view! {
            <tr>
                <td>{partition.name}</td>
                <td>{partition.range}</td>
                <td class="number">{partition.estimated_rows.map(format::count)}</td>
                <td class="number">{format::bytes(partition.bytes)}</td>
            </tr>
        }
    };
    let headings =
        vec!["Partition".into(), "Range".into(), Heading::number("Rows, estimated"), Heading::number("Size")];
    let table = (!partitions.is_empty()).then(|| {
        view! { <Table label="Partitions" headings dense=true>{partitions.into_iter().rev().map(row).collect_view()}</Table> }
    });
    view! { <Card title="Layout" subtitle=format!("The table is {}.", layout.join(" and ")) flush=true>{table}</Card> }.into_any()
}
