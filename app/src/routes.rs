//! Which page answers at which address.

use leptos::prelude::*;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;

use crate::shell::{Frame, NotFoundPage};
use crate::{access, catalog, compare, freshness, lineage, runs, schedules, seeds, snapshots, ui};

/// The static site. It is one file at an unknown path, so the query string names the page.
#[component]
pub fn StaticApp() -> impl IntoView {
    leptos_meta::provide_meta_context();
    ui::provide_activity();
    view! { <Router><Frame><StaticPage /></Frame></Router> }
}

#[component]
fn StaticPage() -> impl IntoView {
    let (node, page) = (ui::query("node"), ui::query("page"));
    let shown = Memo::new(move |_| (!node.get().is_empty(), page.get() == "lineage"));
    move || match shown.get() {
        (true, _) => view! { <catalog::NodePage /> }.into_any(),
        (_, true) => view! { <lineage::LineagePage /> }.into_any(),
        _ => view! { <catalog::OverviewPage /> }.into_any(),
    }
}

#[component]
pub fn App() -> impl IntoView {
    leptos_meta::provide_meta_context();
    ui::provide_activity();
    view! {
        <Router>
            <Frame>
                <FlatRoutes fallback=NotFoundPage>
                    <Route path=path!("/") view=catalog::OverviewPage />
                    <Route path=path!("/nodes/:id") view=catalog::NodePage />
                    <Route path=path!("/lineage") view=lineage::LineagePage />
                    <Route path=path!("/freshness") view=freshness::FreshnessPage />
                    <Route path=path!("/seeds") view=seeds::SeedsPage />
                    <Route path=path!("/seeds/:name") view=seeds::SeedPage />
                    <Route path=path!("/snapshots") view=snapshots::SnapshotsPage />
                    <Route path=path!("/snapshots/:name") view=snapshots::SnapshotPage />
                    <Route path=path!("/compare") view=compare::ComparisonsPage />
                    <Route path=path!("/compare/:name") view=compare::ComparePage />
                    <Route path=path!("/runs") view=runs::RunsPage />
                    <Route path=path!("/runs/:id") view=runs::RunPage />
                    <Route path=path!("/schedules") view=schedules::SchedulesPage />
                    <Route path=path!("/settings") view=access::AccountPage />
                </FlatRoutes>
            </Frame>
        </Router>
    }
}
