//! `/lineage`.

use std::sync::Arc;

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use wasm_bindgen::{JsCast, JsValue};

use super::canvas::Canvas;
use super::graph::FOLDER;
use super::lens::{Colouring, Lens};
use super::panel::panel;
use super::scene::Scene;
use super::{Folding, Shown, fetch_selected};
use crate::catalog::site;
use crate::links;
use crate::runs::{BuildEverything, RunButton, command_line};
use crate::ui::{Button, Checkbox, Empty, Icon, Loaded, Page, Query, Select, format, load, query};

const LEGEND_ENTRIES: usize = 12;
/// Separates the unfolded folders in the address.
const FOLDER_SEPARATOR: char = '|';

#[component]
pub fn LineagePage() -> impl IntoView {
    let (select, fold, open, colour, chosen_id) =
        (query("select"), query("fold"), query("open"), query("colour"), query("chosen"));
    let folding = move || Folding {
        is_wanted: Some(fold.get()).filter(|asked| !asked.is_empty()).map(|asked| asked == "on"),
        open: open.get().split(FOLDER_SEPARATOR).map(str::to_owned).collect(),
    };
    let shown = load(move || (select.get(), folding()), fetch_selected);
    let size = Memo::new(move |_| shown.map(|shown| shown.nodes).unwrap_or_default());
    let is_folded = Memo::new(move |_| shown.map(|shown| shown.is_folded).unwrap_or_default());
    let scene =
        Memo::new(move |_| Arc::new(Scene::new(shown.map(|shown| shown.graph.clone()).unwrap_or_default())));
    let lens = Memo::new(move |_| Lens::from_query(&colour.get()));
    let colouring = Memo::new(move |_| lens.get().colour(&scene.read().graph));
    let chosen = Memo::new(move |_| scene.read().graph.position(&chosen_id.get()));

    let node = move |at: usize| scene.read_untracked().graph.nodes.get(at).cloned();
    let on_choose = Callback::new(move |at: Option<usize>| {
        chosen_id.set(&at.and_then(node).map_or_default(|node| node.id));
    });
    let on_unfold = Callback::new(move |folder: String| {
        let folders = format!("{}{FOLDER_SEPARATOR}{folder}", untrack(|| open.get()));
        open.set_with(folders.trim_start_matches(FOLDER_SEPARATOR), &[("chosen", "")]);
    });
    let navigate = use_navigate();
    let on_open = Callback::new(move |at: usize| match node(at) {
        Some(node) if node.kind == FOLDER => on_unfold.run(node.folder),
        Some(node) => navigate(&links::node(&node.id), NavigateOptions::default()),
        None => {}
    });
    let side_panel = move || {
        let node = scene.read().graph.nodes.get(chosen.get()?)?.clone();
        Some(panel(node, select, on_unfold, Callback::new(move |()| on_choose.run(None))))
    };
    let lenses = [("", "Colour by type"), ("layer", "Colour by layer"), ("health", "Colour by health")];
    let lenses = lenses.iter().take(if site().is_some() { 2 } else { 3 });
    let lenses = lenses.map(|(value, label)| ((*value).to_owned(), (*label).to_owned())).collect();
    view! {
        <Page title="Lineage" wide=true actions=move || page_actions(select, scene, colouring)>
            <div class="row graph-toolbar">
                {selector_form(select)}
                <label>
                    <span class="visually-hidden">"Colour"</span>
                    <Select options=lenses value=Signal::derive(move || colour.get()) on_change=move |lens: String| colour.set(&lens) />
                </label>
                <Checkbox
                    label="Fold folders"
                    checked=is_folded
                    on_change=move |on: bool| fold.set_with(if on { "on" } else { "off" }, &[("open", "")])
                />
            </div>
            {notice(shown)}
            <div class="graph-stage" class:hidden=move || size.get() == 0>
                <Canvas scene colouring chosen on_choose on_open>{side_panel}</Canvas>
            </div>
            <div class="row graph-legend">
                {move || legend(&colouring.read())}
                <span class="muted">{move || format::plural(size.get() as u64, "node")}</span>
            </div>
        </Page>
    }
}

fn selector_form(select: Query) -> AnyView {
    let input = NodeRef::<leptos::html::Input>::new();
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let typed = input.get_untracked().map_or_default(|input| input.value());
        select.set_with(typed.trim(), &[("chosen", ""), ("fold", ""), ("open", "")]);
    };
    let example = if site().is_some() { "+orders+" } else { "+orders+  tag:nightly  source:raw+2" };
    view! {
        <form class="row" role="search" aria-label="Filter the graph" on:submit=submit>
            <input
                class="input mono"
                type="search"
                name="select"
                aria-label="Selector"
                autocomplete="off"
                spellcheck="false"
                placeholder=format!("Select, such as {example}")
                node_ref=input
                value=untrack(|| select.get())
                prop:value=move || select.get()
            />
            <Button icon=Icon::Search>"Filter"</Button>
        </form>
    }
    .into_any()
}

fn notice(shown: Loaded<Shown>) -> AnyView {
    shown.view(|shown| {
        (shown.nodes == 0).then(|| {
            view! {
                <Empty
                    icon=Icon::Lineage
                    title="No node matches"
                    detail="Try a name with a plus on either side, or clear the selector to see the whole project."
                />
            }
        })
    })
}

fn legend(colouring: &Colouring) -> AnyView {
    let entry = |(name, colour): &(String, &str)| {
        view! { <span class="graph-key"><i style=format!("background: {colour}")></i>{name.clone()}</span> }
    };
    colouring.legend.iter().take(LEGEND_ENTRIES).map(entry).collect_view().into_any()
}

fn page_actions(select: Query, scene: Memo<Arc<Scene>>, colouring: Memo<Colouring>) -> AnyView {
    let disabled = Signal::derive(move || scene.read().graph.nodes.is_empty());
    let has_selector = Memo::new(move |_| !select.get().trim().is_empty());
    let build = move || {
        if !has_selector.get() {
            return view! { <BuildEverything /> }.into_any();
        }
        let command = Signal::derive(move || command_line(["build", "--select", select.get().trim()]));
        view! { <RunButton command label="Build selection" disabled /> }.into_any()
    };
    let export = move || drop(download(&scene.read_untracked().export(&colouring.read_untracked())));
    view! {
        <Button icon=Icon::Download disabled on_click=export>"Export SVG"</Button>
        {site().is_none().then_some(build)}
    }
    .into_any()
}

fn download(svg: &str) -> Result<(), JsValue> {
    let options = web_sys::BlobPropertyBag::new();
    options.set_type("image/svg+xml");
    let file = web_sys::Blob::new_with_str_sequence_and_options(&js_sys::Array::of1(&svg.into()), &options)?;
    let link: web_sys::HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    link.set_href(&web_sys::Url::create_object_url_with_blob(&file)?);
    link.set_download("lineage.svg");
    link.click();
    web_sys::Url::revoke_object_url(&link.href())
}
