//! The project's nodes in the sidebar, loaded a level at a time.

use std::collections::HashMap;

use leptos::html;
use leptos::prelude::*;

use super::node::health_mark;
use super::{BranchRequest, FolderRow, Grouping, NodeLink, requests};
use crate::links;
use crate::ui::{Icon, Tone, format, icon, load};

const NODES_AT_FIRST: usize = 100;

/// The id of the node whose page is open. It is set in the browser only, after hydration.
#[derive(Clone, Copy)]
pub(super) struct OpenNode(pub RwSignal<Option<String>>);

pub(crate) fn provide_open_node() {
    provide_context(OpenNode(RwSignal::new(None)));
}

#[derive(Clone, Copy)]
struct TreeState {
    grouping: RwSignal<Grouping>,
    open_node: RwSignal<Option<String>>,
    /// Folders that were opened or closed, by path, since their ids change with the project.
    toggled: RwSignal<HashMap<String, bool>>,
}

#[component]
pub(crate) fn Tree() -> impl IntoView {
    let open_node = use_context::<OpenNode>().map_or_else(RwSignal::default, |open| open.0);
    let state = TreeState { grouping: RwSignal::default(), open_node, toggled: RwSignal::default() };
    let choices = [(Grouping::Folder, "Folders"), (Grouping::Schema, "Schemas"), (Grouping::Type, "Types")];
    let choices = choices.map(|(grouping, label)| {
        let pressed = move || (state.grouping.get() == grouping).to_string();
        view! { <button type="button" aria-pressed=pressed on:click=move |_| state.grouping.set(grouping)>{label}</button> }
    });
    view! {
        <nav class="tree" aria-label="Nodes">
            <div class="segmented" role="group" aria-label="Group by">{choices.collect_view()}</div>
            <div class="tree-scroll">{move || branch(state, format!("{:?}", state.grouping.get()), None)}</div>
        </nav>
    }
}

/// The rows in a folder, or at the root. Rows are keyed, so a refresh keeps what is open and in focus.
fn branch(state: TreeState, path: String, folder: Option<Memo<FolderRow>>) -> AnyView {
    let limit = RwSignal::new(NODES_AT_FIRST);
    let request = move || BranchRequest {
        grouping: state.grouping.get(),
        folder: folder.map(|folder| folder.read().id),
        limit: limit.get(),
        reveal: state.open_node.get().filter(|_| folder.is_none_or(|folder| folder.read().holds_revealed)),
    };
    let rows = untrack(|| load(request, requests::branch));
    let subfolder = move |first: FolderRow| {
        let path = format!("{path}/{}", first.name);
        let row = Memo::new(move |_| {
            let latest = rows.map(|rows| rows.folders.iter().find(|row| row.name == first.name).cloned());
            latest.flatten().unwrap_or_else(|| first.clone())
        });
        folder_row(state, path, row)
    };
    let more = move || {
        let left = rows.map(|rows| rows.nodes.total - rows.nodes.first.len()).filter(|left| *left > 0)?;
        let show_more = move |_| limit.update(|limit| *limit *= 3);
        Some(
            view! { <li><button type="button" class="tree-row more" on:click=show_more>{format::count(left)}" more…"</button></li> },
        )
    };
    view! {
        <ul>
            <For each=move || rows.map(|rows| rows.folders.clone()).unwrap_or_default() key=|row| row.name.clone() children=subfolder />
            <For
                each=move || rows.map(|rows| rows.nodes.first.clone()).unwrap_or_default()
                key=|node| (node.id.clone(), node.health as u8)
                children=move |node| node_row(state, node)
            />
            {more}
        </ul>
    }
    .into_any()
}

fn folder_row(state: TreeState, path: String, row: Memo<FolderRow>) -> AnyView {
    let path = StoredValue::new(path);
    let set_open = move |open: bool| _ = state.toggled.write().insert(path.get_value(), open);
    let is_open = Memo::new(move |_| {
        let path = path.read_value();
        state.toggled.read().get(&*path).copied().unwrap_or(*path == "Folder/models")
    });
    let holds_open_node = Memo::new(move |_| row.read().holds_revealed);
    Effect::new(move || {
        if holds_open_node.get() {
            set_open(true);
        }
    });
    let trouble = move || {
        row.read().trouble.map(|(tone, count)| {
            let state = if tone == Tone::Bad { "degraded" } else { "with a caution" };
            let title = format!("{} {state}", format::plural(count, "node"));
            view! { <span class=format!("tree-trouble {}", tone.class()) title=title>{icon(tone.icon())}{format::count(count)}</span> }
        })
    };
    view! {
        <li>
            <button
                type="button"
                class="tree-row"
                aria-expanded=move || is_open.get().to_string()
                on:click=move |_| set_open(!is_open.get_untracked())
            >
                {icon(Icon::ChevronRight)}
                <span class="truncate">{row.read_untracked().name.clone()}</span>
                {trouble}
                <span class="tree-count">{move || format::count(row.read().nodes)}</span>
            </button>
            {move || is_open.get().then(|| branch(state, path.get_value(), Some(row)))}
        </li>
    }
    .into_any()
}

fn node_row(state: TreeState, node: NodeLink) -> AnyView {
    let href = links::node(&node.id);
    let is_open = Memo::new(move |_| state.open_node.read().as_ref() == Some(&node.id));
    let link = NodeRef::<html::A>::new();
    Effect::new(move || {
        if is_open.get() {
            link.get().and_then(|link| scroll_to(&link));
        }
    });
    view! {
        <li>
            <a class="tree-row" node_ref=link href=href title=node.name.clone() aria-current=move || is_open.get().then_some("page")>
                {node.kind.symbol()}
                <span class="truncate">{node.name.clone()}</span>
                {health_mark(node.health)}
            </a>
        </li>
    }
    .into_any()
}

/// Scrolls the tree alone, and only if the row is out of sight.
fn scroll_to(row: &web_sys::HtmlElement) -> Option<()> {
    let pane = row.closest(".tree-scroll").ok()??;
    let seen = pane.scroll_top()..pane.scroll_top() + pane.client_height() - row.offset_height();
    (!seen.contains(&row.offset_top()))
        .then(|| pane.set_scroll_top(row.offset_top() - pane.client_height() / 2))
}
