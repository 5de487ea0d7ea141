//! The command palette: search over nodes, and the app's pages and actions.

use leptos::prelude::*;
use leptos::{ev, html};
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use wasm_bindgen::JsCast;

use super::node::health_mark;
use super::{Found, Hit, requests, site};
use crate::links;
use crate::shell::sections;
use crate::ui::{Dialog, Icon, icon, load_later};

const ACTIONS: [(&str, &str, Icon); 5] = [
    ("Start a run", "/runs", Icon::Play),
    ("Upload a seed", "/seeds", Icon::Upload),
    ("Check source freshness", "/freshness", Icon::Clock),
    ("Run a snapshot", "/snapshots", Icon::History),
    ("Find drift in incremental tables", "/compare", Icon::Compare),
];

#[derive(Clone, PartialEq)]
enum Choice {
    Page(&'static str, String, Icon),
    Node(Hit),
}

impl Choice {
    fn href(&self) -> String {
        match self {
            Self::Page(_, href, _) => href.clone(),
            Self::Node(Hit { node, found: Found::Column(column), .. }) => links::column(&node.id, column),
            Self::Node(Hit { node, found: Found::Code(_), .. }) => links::node_tab(&node.id, "code"),
            Self::Node(Hit { node, .. }) => links::node(&node.id),
        }
    }
}

/// The header's search box, and the dialog that it, `/` and Ctrl-K open.
#[component]
pub(crate) fn Palette() -> impl IntoView {
    let open = RwSignal::new(false);
    Effect::new(move || {
        window_event_listener(ev::keydown, move |event| {
            // Filling in a saved password sends a key event that has no key.
            if !event.has_type::<ev::KeyboardEvent>() {
                return;
            }
            let is_chord = (event.ctrl_key() || event.meta_key()) && event.key().eq_ignore_ascii_case("k");
            if is_chord || (event.key() == "/" && !is_typing()) {
                event.prevent_default();
                open.set(true);
            }
        });
    });
    view! {
        <button type="button" class="search-button" on:click=move |_| open.set(true)>
            {icon(Icon::Search)}
            <span class="wide-only truncate">"Search models, columns and SQL"</span>
            <kbd class="wide-only">"Ctrl K"</kbd>
        </button>
        <Dialog open title="Search" class="palette">
            <Search open />
        </Dialog>
    }
}

fn is_typing() -> bool {
    document()
        .active_element()
        .is_some_and(|element| ["INPUT", "TEXTAREA", "SELECT"].contains(&&*element.tag_name()))
}

#[component]
fn Search(open: RwSignal<bool>) -> impl IntoView {
    let text = RwSignal::new(String::new());
    let answer = load_later(
        move || text.get(),
        |text| async move { Ok((requests::search(text.clone()).await?, text)) },
    );
    let choices = Memo::new(move |_| {
        answer.map(|(hits, text)| choices(text, hits)).unwrap_or_else(|| choices("", &[]))
    });
    let is_current =
        move || answer.map(|(_, answered)| *answered == *text.read()).unwrap_or(text.read().is_empty());
    let active = RwSignal::new(0);
    let navigate = use_navigate();
    let go = Callback::new(move |position: usize| {
        if let Some(href) = choices.read_untracked().get(position).map(Choice::href) {
            open.set(false);
            navigate(
                &links::absolute(&href),
                NavigateOptions { resolve: false, ..NavigateOptions::default() },
            );
        }
    });
    // Enter waits for the answer to what has been typed, and never takes an earlier one.
    let entered = RwSignal::new(false);
    Effect::new(move || {
        if entered.get() && is_current() {
            entered.set(false);
            go.run(active.get_untracked());
        }
    });
    let on_key = move |event: ev::KeyboardEvent| {
        let count = choices.read_untracked().len().max(1);
        match event.key().as_str() {
            "ArrowDown" => move_to(active, (active.get_untracked() + 1) % count),
            "ArrowUp" => move_to(active, (active.get_untracked() + count - 1) % count),
            "Enter" if !event.is_composing() => entered.set(true),
            _ => return,
        }
        event.prevent_default();
    };
    let on_input = move |event| {
        text.set(event_target_value(&event));
        move_to(active, 0);
    };
    let input = NodeRef::<html::Input>::new();
    Effect::new(move || _ = input.get().map(|input| input.focus()));
    let rows = move || {
        choices
            .get()
            .into_iter()
            .enumerate()
            .map(|(position, choice)| row(choice, position, active, go))
            .collect_view()
    };
    let is_empty = move || choices.read().is_empty();
    view! {
        <input
            node_ref=input
            role="combobox"
            aria-label="Search"
            aria-controls="palette-results"
            aria-expanded=move || (!is_empty()).to_string()
            aria-activedescendant=move || (!is_empty()).then(|| format!("palette-{}", active.get()))
            placeholder="Search names, columns, descriptions and SQL"
            autocomplete="off"
            spellcheck="false"
            maxlength="200"
            on:input=on_input
            on:keydown=on_key
        />
        <ul id="palette-results" role="listbox" aria-label="Results" hidden=is_empty>{rows}</ul>
        {move || is_empty().then(|| view! { <p class="palette-note" role="status">"Nothing matches."</p> })}
        {move || answer.problem().map(|problem| view! { <p class="palette-note" role="alert">{problem.diagnostic.message}</p> })}
        <p class="palette-keys"><kbd>"↑"</kbd><kbd>"↓"</kbd>" move "<kbd>"Enter"</kbd>" open "<kbd>"Esc"</kbd>" close"</p>
    }
}

fn move_to(active: RwSignal<usize>, position: usize) {
    active.set(position);
    let row = document().get_element_by_id(&format!("palette-{position}"));
    if let Some((row, list)) = row.and_then(|row| Some((row.clone(), row.parent_element()?))) {
        let top = row.unchecked_ref::<web_sys::HtmlElement>().offset_top();
        list.set_scroll_top(list.scroll_top().max(top + row.client_height() - list.client_height()).min(top));
    }
}

/// Pages whose label has every word typed, after any node of exactly that name and before the other nodes.
fn choices(text: &str, hits: &[Hit]) -> Vec<Choice> {
    let text = text.trim().to_lowercase();
    let actions = ACTIONS
        .into_iter()
        .filter(|_| site().is_none())
        .map(|(label, href, icon)| (label, href.to_owned(), icon));
    let has_words = |label: &str| {
        text.split_whitespace()
            .all(|typed| label.to_lowercase().split(' ').any(|word| word.starts_with(typed)))
    };
    let pages = sections().into_iter().chain(actions).filter(|(label, ..)| has_words(label));
    let (named, others) =
        hits.split_at(hits.iter().take_while(|hit| hit.node.name.to_lowercase() == text).count());
    let nodes = |hits: &[Hit]| hits.iter().cloned().map(Choice::Node).collect::<Vec<_>>();
    [nodes(named), pages.map(|(label, href, icon)| Choice::Page(label, href, icon)).collect(), nodes(others)]
        .concat()
}

fn row(choice: Choice, position: usize, active: RwSignal<usize>, go: Callback<usize>) -> AnyView {
    let content = match choice {
        Choice::Page(label, _, symbol) => {
            view! { <span class="kind">{icon(symbol)}</span><span>{label}</span> }.into_any()
        }
        Choice::Node(Hit { node, folder, found }) => {
            let (tag, detail) = match found {
                Found::Name => (None, folder),
                Found::Column(name) => (Some("column"), name),
                Found::Description(line) => (Some("description"), line),
                Found::Code(line) => (Some("SQL"), line),
            };
            view! {
                {node.kind.symbol()}
                <span class="palette-name truncate">{node.name}</span>
                {tag.map(|tag| view! { <span class="tag">{tag}</span> })}
                <span class="palette-detail truncate">{detail}</span>
                {health_mark(node.health)}
            }
            .into_any()
        }
    };
    view! {
        <li
            id=format!("palette-{position}")
            role="option"
            aria-selected=move || (active.get() == position).to_string()
            on:click=move |_| go.run(position)
        >
            {content}
        </li>
    }
    .into_any()
}
