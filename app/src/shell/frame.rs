//! The sidebar and header around every page.

use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::theme::ThemeSwitch;
use super::{Status, Visit, live, use_caller, visit};
use crate::catalog::{self, Palette, Tree, site};
use crate::demo::DemoButton;
use crate::links;
use crate::ui::{self, Ago, ErrorView, Icon, Loaded, Notice, Tone, format, icon, load};

/// Each section's label, address and icon.
const SECTIONS: [(&str, &str, Icon); 8] = [
    ("Overview", "/", Icon::Home),
    ("Lineage", "/lineage", Icon::Lineage),
    ("Freshness", "/freshness", Icon::Clock),
    ("Seeds", "/seeds", Icon::Table),
    ("Snapshots", "/snapshots", Icon::History),
    ("Compare", "/compare", Icon::Compare),
    ("Runs", "/runs", Icon::Play),
    ("Schedules", "/schedules", Icon::Calendar),
];

/// The static site has only the docs.
pub(crate) fn sections() -> Vec<(&'static str, String, Icon)> {
    if site().is_some() {
        return vec![
            ("Overview", links::overview(), Icon::Home),
            ("Lineage", links::lineage(""), Icon::Lineage),
        ];
    }
    SECTIONS.map(|(label, href, symbol)| (label, href.to_owned(), symbol)).into()
}

#[component]
pub(crate) fn Frame(children: Children) -> impl IntoView {
    let visit: Loaded<Visit> = load(|| (), |()| visit());
    catalog::provide_open_node();
    let database = load(|| (), catalog::database_trouble);
    provide_context(visit);
    let status = Memo::new(move |_| {
        visit.map(|(status, _)| Status { revision: String::new(), ..status.clone() }).unwrap_or_default()
    });
    let activity = ui::activity();
    let hydrated = RwSignal::new(false);
    Effect::new(move || {
        if let Some(answers) = document().get_element_by_id(ui::PRELOADED_ID) {
            answers.remove();
        }
        if let (None, Some(revision)) = (site(), untrack(|| visit.map(|(status, _)| status.revision.clone())))
        {
            live::follow_changes(revision, activity);
        }
        hydrated.set(true);
    });
    let menu_open = RwSignal::new(false);
    let location = use_location();
    Effect::new(move || {
        location.pathname.track();
        location.search.track();
        menu_open.set(false);
    });
    view! {
        <div class="frame" class:menu-open=menu_open data-hydrated=hydrated data-busy=move || activity.is_busy()>
            <a class="skip-link button" href="#content" rel="external">"Skip to the content"</a>
            <Header status menu_open />
            <Sidebar />
            <main id="content" tabindex="-1">
                {move || project_errors(&status.read())}
                {move || database.get().flatten().map(database_down)}
                {children()}
            </main>
        </div>
    }
}

#[component]
fn Header(status: Memo<Status>, menu_open: RwSignal<bool>) -> impl IntoView {
    let caller = use_caller();
    let is_demo = Memo::new(move |_| status.read().demo);
    let user = move || {
        caller.get().filter(|caller| caller.signed_in).map(|caller| {
            view! {
                <a class="button quiet user" href="/settings">
                    {icon(Icon::User)}
                    <span class="wide-only">{caller.name}</span>
                </a>
            }
        })
    };
    view! {
        <header class="top-bar">
            <button
                type="button"
                class="button quiet square menu-button"
                aria-label="Menu"
                aria-expanded=move || menu_open.get().to_string()
                on:click=move |_| menu_open.update(|open| *open = !*open)
            >
                {icon(Icon::Menu)}
            </button>
            <a class="brand" href=links::overview()>
                <span class="logo"></span>
                <span class="wide-only">"Tidemark"</span>
            </a>
            <Palette />
            <div class="top-bar-end">
                {move || is_demo.get().then(DemoButton)}
                <span class="target" title=move || status.read().location.clone()>
                    {icon(Icon::Database)}
                    <span class="wide-only">{move || status.read().project.clone()}</span>
                    <strong>{move || status.read().target.clone()}</strong>
                </span>
                {user}
            </div>
        </header>
    }
}

#[component]
fn Sidebar() -> impl IntoView {
    let (path, page, node) = (use_location().pathname, ui::query("page"), ui::query("node"));
    let is_current = move |href: &str| match href.strip_prefix("?page=") {
        Some(key) => node.get().is_empty() && (key == "lineage") == (page.get() == "lineage"),
        None => path.read().split('/').nth(1) == href.strip_prefix('/'),
    };
    let sections = sections().into_iter().map(|(label, href, symbol)| {
        let target = href.clone();
        view! { <a href=href aria-current=move || is_current(&target).then_some("page")>{icon(symbol)}{label}</a> }
    });
    let last = match site() {
        Some(site) => {
            view! { <span class="muted small">"Made "<Ago at=site.generated_at /></span> }.into_any()
        }
        None => view! {
            <a class="button quiet square" href="/settings" aria-label="Settings" title="Settings">
                {icon(Icon::Settings)}
            </a>
        }
        .into_any(),
    };
    view! {
        <aside class="sidebar" aria-label="Project">
            <nav class="sections" aria-label="Main">{sections.collect_view()}</nav>
            <Tree />
            <div class="sidebar-footer"><ThemeSwitch />{last}</div>
        </aside>
    }
}

fn database_down(reason: String) -> AnyView {
    view! {
        <div class="project-errors">
            <Notice tone=Tone::Warn title="The database cannot be read">
                <p>"Docs, lineage and search still work. Column types, row counts, test results and history are missing until it is back."</p>
                <p class="muted small">{reason}</p>
            </Notice>
        </div>
    }
    .into_any()
}

fn project_errors(status: &Status) -> Option<AnyView> {
    let count = status.error_count;
    let errors = status.first_errors.iter().cloned();
    (count > 0).then(|| {
        view! {
            <div class="project-errors">
                <Notice tone=Tone::Warn title=format!("The project has {}", format::plural(count, "error"))>
                    "Pages show the last version that loaded, and update when the files are fixed."
                </Notice>
                {errors.map(|diagnostic| view! { <ErrorView diagnostic /> }).collect_view()}
            </div>
        }
        .into_any()
    })
}
