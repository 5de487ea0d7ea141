//! The side panel for the node that was clicked.

use leptos::prelude::*;

use super::graph::{FOLDER, GraphNode};
use crate::catalog::{health_label, site};
use crate::links;
use crate::runs::{RunButton, command_line};
use crate::ui::{Badge, Button, Fact, Icon, Query, icon};

pub fn panel(node: GraphNode, select: Query, on_unfold: Callback<String>, on_close: Callback<()>) -> AnyView {
    let body = if node.kind == FOLDER {
        let folder = node.folder.clone();
        view! { <Button icon=Icon::Folder on_click=move || on_unfold.run(folder.clone())>"Unfold"</Button> }
            .into_any()
    } else {
        actions(&node, select)
    };
    view! {
        <aside class="graph-panel" aria-label="Selected node">
            <div class="row spread">
                <h2>{node.label.clone()}</h2>
                <button class="button quiet square" aria-label="Close" on:click=move |_| on_close.run(())>
                    {icon(Icon::Close)}
                </button>
            </div>
            <div class="row">
                {site().is_none().then(|| view! { <Badge tone=node.health label=health_label(node.health) /> })}
                <span class="muted">{node.caption.clone()}</span>
            </div>
            {(!node.summary.is_empty()).then(|| view! { <p>{node.summary.clone()}</p> })}
            {body}
        </aside>
    }
    .into_any()
}

fn actions(node: &GraphNode, select: Query) -> AnyView {
    let name = &node.selector;
    let link = move |label: String, selector: String| {
        view! { <a class="button small" href=select.href(&selector)>{label}</a> }
    };
    let widen = |hidden: usize, side: &str, near: String, all: String| {
        let with = move |added: String| format!("{} {added}", select.get());
        (hidden > 0).then(|| {
            let links = [link(format!("Next {hidden}"), with(near)), link("All".into(), with(all))];
            view! {
                <Fact label=format!("More {side}")>
                    <div class="row">{links}</div>
                </Fact>
            }
        })
    };
    let focus =
        [("Upstream", format!("+{name}")), ("Downstream", format!("{name}+")), ("Both", format!("+{name}+"))];
    let focus = focus.map(|(label, selector)| link(label.into(), selector)).collect_view();
    let is_buildable = site().is_none() && matches!(node.kind.as_str(), "model" | "seed" | "snapshot");
    let build = command_line(["build", "--select", name]);
    let folder = node.folder.clone();
    view! {
        <a class="button primary" href=links::node(&node.id)>"Open"{icon(Icon::ArrowRight)}</a>
        <dl class="facts">
            <Fact label="Folder">{folder}</Fact>
            <Fact label="Show only"><div class="row">{focus}</div></Fact>
            {widen(node.hidden_parents, "upstream", format!("1+{name}"), format!("+{name}"))}
            {widen(node.hidden_children, "downstream", format!("{name}+1"), format!("{name}+"))}
        </dl>
        {is_buildable.then(|| view! { <RunButton command=build label="Build this node" /> })}
    }
    .into_any()
}
