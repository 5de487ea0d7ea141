//! The nodes of a run, one node with its SQL, and the log.

use leptos::html;
use leptos::prelude::*;
use tidemark_report::access::Role;
use tidemark_report::run::Level;
use tidemark_report::runs::{LogLine, RunDetail, RunNode, RunState};

use super::status::node_badge;
use crate::links;
use crate::ui::{
    Card, CodeBlock, Empty, ErrorView, Heading, Icon, Pager, Query, Table, format, icon, use_may,
};

pub(super) fn nodes_panel(detail: &RunDetail, chosen: Query, page: Query) -> AnyView {
    let (state, total) = (detail.run.state, detail.matching_nodes as u64);
    if total == 0 {
        let title = match (detail.run.tally.planned, state.is_over()) {
            (0, false) => "No node has started yet",
            (0, true) => "This run had no nodes",
            _ => "No node matches",
        };
        return view! { <Card><Empty title /></Card> }.into_any();
    }
    let rows = detail.nodes.iter().map(|node| node_row(node, state, chosen)).collect_view();
    let mut headings = ["Node", "Status", "Result"].map(Heading::from).to_vec();
    headings.extend([Heading::number("Rows"), Heading::number("Took")]);
    let page_size = RunDetail::NODES_PER_PAGE as u64;
    view! {
        <Card flush=true>
            <Table label="Nodes" headings>{rows}</Table>
            <Pager query=page total page_size />
        </Card>
    }
    .into_any()
}

fn node_row(node: &RunNode, state: RunState, chosen: Query) -> AnyView {
    let result = node.error.as_ref().map(|error| error.message.clone()).or_else(|| node.message.clone());
    view! {
        <tr>
            <td>
                <a class="run-link" href=chosen.href(&node.unique_id) title=node.name.clone() data-noscroll="">
                    <span class="truncate">{node.name.clone()}</span>
                    <span class="tag">{node.kind.replace('_', " ")}</span>
                </a>
            </td>
            <td>{node_badge(node, state)}</td>
            <td class="run-result">{result}</td>
            <td class="number">{node.rows.map(format::count)}</td>
            <td class="number">{node.seconds().map(format::duration)}</td>
        </tr>
    }
    .into_any()
}

pub(super) fn chosen_node(node: RunNode, sql: Option<String>, state: RunState, chosen: Query) -> AnyView {
    let panel = NodeRef::<html::Div>::new();
    Effect::new(move || {
        if let Some(panel) = panel.get() {
            panel.scroll_into_view();
        }
    });
    let (badge, docs) =
        (node_badge(&node, state), (node.kind != "operation").then(|| links::node(&node.unique_id)));
    let actions = move || {
        view! {
            {badge}
            {docs.map(|href| view! { <a class="button" href=href>"Open docs"</a> })}
            <a class="button quiet square" href=move || chosen.href("") aria-label="Close" data-noscroll="">{icon(Icon::Close)}</a>
        }
    };
    let outcome = match node.error {
        Some(diagnostic) => Some(view! { <ErrorView diagnostic /> }.into_any()),
        None => node.message.map(|message| view! { <p>{message}</p> }.into_any()),
    };
    let sql = match sql {
        Some(sql) => view! { <CodeBlock code=sql.trim().to_owned() /> }.into_any(),
        None if use_may(Role::Analyst).get_untracked() => {
            view! { <p class="muted">"No SQL was recorded for this node."</p> }.into_any()
        }
        None => view! { <p class="muted">"Its SQL needs the analyst role."</p> }.into_any(),
    };
    view! { <div class="run-node" node_ref=panel><Card title=node.name actions>{outcome}{sql}</Card></div> }
        .into_any()
}

pub(super) fn log_panel(log: Option<Vec<LogLine>>) -> AnyView {
    let lines = match log {
        Some(lines) if !lines.is_empty() => lines,
        Some(_) => {
            return view! { <Card><Empty title="No line matches" icon=Icon::Search /></Card> }.into_any();
        }
        None => {
            let detail = "A log can quote row data.";
            return view! { <Card><Empty title="The log needs the analyst role" detail /></Card> }.into_any();
        }
    };
    let note = (lines.len() == RunDetail::LOG_LINES).then(|| {
        view! { <li class="muted">{format!("These are the last {} lines that match.", RunDetail::LOG_LINES)}</li> }
    });
    view! {
        <Card flush=true>
            <ol class="run-log" aria-label="Log">{note}{lines.into_iter().map(log_line).collect_view()}</ol>
        </Card>
    }
    .into_any()
}

fn log_line(LogLine { at, level, message, .. }: LogLine) -> AnyView {
    let (class, level) = match level {
        Level::Debug => ("tone-unknown", "debug"),
        Level::Info => ("tone-unknown", "info"),
        Level::Warn => ("tone-warn", "warn"),
        Level::Error => ("tone-bad", "error"),
    };
    view! {
        <li class=class>
            <time title=format::time(at)>{format::time_of_day(at)}</time>
            <b>{level}</b>
            <span>{message}</span>
        </li>
    }
    .into_any()
}
