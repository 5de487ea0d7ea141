//! The lineage graph.

mod camera;
mod canvas;
mod folding;
mod gesture;
mod graph;
mod layout;
mod lens;
mod page;
mod panel;
mod scene;

use std::sync::Arc;

pub use folding::{Folding, Shown};
pub use graph::{Graph, GraphNode};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
pub use page::LineagePage;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;

use self::canvas::Canvas;
use self::lens::Lens;
use self::scene::Scene;
use crate::catalog::site;
use crate::ui::load;
use crate::{Problem, links};

/// What these pages ask of the server.
pub trait Lineage: Send + Sync {
    /// The nodes that a selector picks, tests left out; everything for an empty one.
    fn selected(&self, selector: &str, folding: &Folding) -> tidemark_diagnostic::Result<Shown>;

    /// A node with its parents and children.
    fn around(&self, unique_id: &str) -> Graph;
}

#[server(input = Json)]
async fn lineage_selected(selector: String, folding: Folding) -> Result<Shown, Problem> {
    crate::call(Role::Viewer, move |backend| backend.lineage().selected(&selector, &folding)).await
}

#[server(input = Json)]
async fn lineage_around(unique_id: String) -> Result<Graph, Problem> {
    crate::call(Role::Viewer, move |backend| Ok::<_, Problem>(backend.lineage().around(&unique_id))).await
}

async fn fetch_selected((selector, folding): (String, Folding)) -> Result<Shown, Problem> {
    match site() {
        Some(site) => Ok(folding.apply(site.lineage.select_by_name(&selector), &selector)),
        None => lineage_selected(selector, folding).await,
    }
}

async fn fetch_around(unique_id: String) -> Result<Graph, Problem> {
    match site() {
        Some(site) => Ok(site.lineage.around(&unique_id)),
        None => lineage_around(unique_id).await,
    }
}

/// A node's parents and children, for its own page.
#[component]
pub fn Neighbourhood(id: String) -> impl IntoView {
    let unique_id = id.clone();
    load(move || unique_id.clone(), fetch_around).view(move |graph| {
        let chosen = RwSignal::new(graph.position(&id));
        let scene = Arc::new(Scene::new(graph));
        let scene = Memo::new(move |_| scene.clone());
        let navigate = use_navigate();
        let open = move |node: usize| {
            navigate(&links::node(&scene.read_untracked().graph.nodes[node].id), NavigateOptions::default());
        };
        view! {
            <Canvas
                scene
                colouring=Memo::new(move |_| Lens::Kind.colour(&scene.read().graph))
                chosen=Memo::new(move |_| chosen.get())
                on_choose=Callback::new(move |node| chosen.set(node))
                on_open=Callback::new(open)
                inset=true
            />
        }
    })
}
