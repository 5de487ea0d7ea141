//! The columns, each with its type, description and tests. One can be unfolded to show its lineage.

use leptos::prelude::*;

use super::parts::outcome_text;
use super::prose;
use super::tests::test_row;
use crate::catalog::{ColumnDetail, Inherited, Kind, NodeDetail, TestDetail, requests, site};
use crate::columns::ColumnLineage;
use crate::links;
use crate::runs::status_tone;
use crate::ui::{
    Badge, Card, Empty, Heading, Icon, Loaded, Query, Table, TextInput, Tone, icon, load, query,
};

#[derive(Clone, Copy)]
struct Shared {
    node: StoredValue<NodeDetail>,
    unfolded: Query,
    inherited: Loaded<Vec<Inherited>>,
    filter: RwSignal<String>,
}

#[component]
pub fn Columns(node: NodeDetail) -> impl IntoView {
    if node.columns.is_empty() {
        let detail = "Declare them in a properties file, or build the node so that they can be read from the database.";
        return view! { <Card><Empty icon=Icon::Column title="No columns are known" detail /></Card> }
            .into_any();
    }
    if node.node.kind == Kind::Macro {
        return arguments(node.columns);
    }
    let (id, columns) = (node.node.id.clone(), node.columns.clone());
    let shared = Shared {
        node: StoredValue::new(node),
        unfolded: query("column"),
        inherited: load(move || id.clone(), requests::inherited),
        filter: RwSignal::new(String::new()),
    };
    let is_empty =
        move || shared.node.read_value().columns.iter().all(|column| !matches(column, &shared.filter.read()));
    let filter = move || view! { <TextInput value=shared.filter kind="search" placeholder="Filter columns" attr:aria-label="Filter columns" /> };
    let headings = ["Column", "Type", "Description", "Tests"].map(Heading::from).into();
    view! {
        <Card title="Columns" actions=filter flush=true>
            <Table label="Columns" headings>{columns.into_iter().map(|column| rows(shared, column)).collect_view()}</Table>
            {move || is_empty().then(|| view! { <Empty icon=Icon::Search title="No column matches the filter" /> })}
        </Card>
    }
    .into_any()
}

fn arguments(arguments: Vec<ColumnDetail>) -> AnyView {
    let row = |ColumnDetail { name, data_type, html, .. }| {
        view! { <tr><td><code>{name}</code></td><td class="column-data-type">{data_type}</td><td>{prose(html)}</td></tr> }
    };
    let headings = ["Argument", "Type", "Description"].map(Heading::from).into();
    view! { <Card flush=true><Table label="Arguments" headings>{arguments.into_iter().map(row).collect_view()}</Table></Card> }
        .into_any()
}

fn matches(column: &ColumnDetail, filter: &str) -> bool {
    let filter = filter.trim().to_lowercase();
    [&column.name, &column.html]
        .into_iter()
        .chain(&column.data_type)
        .any(|text| text.to_lowercase().contains(&filter))
}

fn rows(shared: Shared, column: ColumnDetail) -> AnyView {
    let name = StoredValue::new(column.name.clone());
    let is_own = |test: &&TestDetail| test.column.as_ref() == Some(&column.name);
    let tests: Vec<TestDetail> = shared.node.read_value().tests.iter().filter(is_own).cloned().collect();
    let is_open = Memo::new(move |_| shared.unfolded.get().eq_ignore_ascii_case(&name.read_value()));
    let href = move || shared.unfolded.href(&if is_open.get() { String::new() } else { name.get_value() });
    let mark = match (column.absent, column.undocumented) {
        (true, _) => Some(view! { <Badge tone=Tone::Warn label="Not in the table" title="A properties file names this column, and the table lacks it" /> }.into_any()),
        (_, true) => Some(view! { <span class="tag" title="No properties file names this column">"Undocumented"</span> }.into_any()),
        _ => None,
    };
    let cells = view! {
        <td class="nowrap">
            <a class="column-name" href=href data-noscroll="" aria-expanded=move || is_open.get().to_string()>
                {icon(Icon::ChevronRight)}{column.name.clone()}
            </a>
        </td>
        <td class="column-data-type">{column.data_type.clone()}</td>
        <td class="column-description">
            {description(shared, &column)}
            <div class="row">{mark}{column.tags.iter().map(|tag| view! { <span class="tag">{tag.clone()}</span> }).collect_view()}</div>
        </td>
        <td><div class="row">{tests.iter().map(test_link).collect_view()}</div></td>
    };
    let is_hidden = Memo::new(move |_| !matches(&column, &shared.filter.read()));
    let unfolded =
        move || (is_open.get() && !is_hidden.get()).then(|| details(shared, name.get_value(), tests.clone()));
    // A link to a column may point far down a wide table.
    let row = NodeRef::<leptos::html::Tr>::new();
    Effect::new(move || {
        let bottom = document().document_element().map_or(0, |page| page.client_height());
        let is_below = |row: &web_sys::Element| row.get_bounding_client_rect().top() > f64::from(bottom);
        if let Some(row) = row.get().filter(|row| is_open.get() && is_below(row)) {
            row.scroll_into_view();
        }
    });
    view! {
        <tr class="column-row" node_ref=row hidden=is_hidden>{cells}</tr>
        {unfolded}
    }
    .into_any()
}

fn description(shared: Shared, column: &ColumnDetail) -> AnyView {
    if !column.html.is_empty() {
        return prose(column.html.clone());
    }
    let name = column.name.clone();
    (move || {
        let inherited = shared.inherited.map(|all| all.iter().find(|each| each.column.eq_ignore_ascii_case(&name)).cloned())??;
        let Inherited { html, from_id, from_node, from_column, .. } = inherited;
        Some(view! {
            {prose(html)}
            <p class="muted small">"Inherited from "<a href=links::column(&from_id, &from_column)>{format!("{from_node}.{from_column}")}</a></p>
        })
    })
    .into_any()
}

fn test_link(test: &TestDetail) -> AnyView {
    let label = test.label.clone();
    let badge = match &test.last {
        _ if site().is_some() => view! { <span class="tag">{label}</span> }.into_any(),
        Some(last) => {
            view! { <Badge tone=status_tone(last.status) label title=outcome_text(last) /> }.into_any()
        }
        None => view! { <Badge tone=Tone::Unknown label title="Never run" /> }.into_any(),
    };
    view! { <a href=links::node(&test.id)>{badge}</a> }.into_any()
}

fn details(shared: Shared, column: String, tests: Vec<TestDetail>) -> AnyView {
    let id = shared.node.read_value().node.id.clone();
    let tests = (!tests.is_empty())
        .then(|| view! { <Card flush=true>{tests.into_iter().map(test_row).collect_view()}</Card> });
    view! { <tr class="column-details"><td colspan="4"><div class="stack"><ColumnLineage id column />{tests}</div></td></tr> }
        .into_any()
}
