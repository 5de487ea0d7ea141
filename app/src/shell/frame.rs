//! The sidebar and header around every page.

use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::theme::ThemeSwitch;
use super::{Status, Visit, live, shell_status, use_caller};
use crate::demo::DemoButton;
use crate::links;
use crate::ui::{self, ErrorView, Icon, Loaded, Notice, Tone, format, icon, load};

/// Each section's label, address and icon.
pub(crate) const SECTIONS: [(&str, &str, Icon); 8] = [
    ("Overview", "/", Icon::Home),
    ("Lineage", "/lineage", Icon::Lineage),
    ("Freshness", "/freshness", Icon::Clock),
    ("Seeds", "/seeds", Icon::Table),
    ("Snapshots", "/snapshots", Icon::History),
    ("Compare", "/compare", Icon::Compare),
    ("Runs", "/runs", Icon::Play),
    ("Schedules", "/schedules", Icon::Calendar),
];

const ERRORS_SHOWN: usize = 5;

#[component]
pub(crate) fn Frame(children: Children) -> impl IntoView {
    let visit: Loaded<Visit> = load(|| (), |()| shell_status());
    provide_context(visit);
    let status = Memo::new(move |_| {
        visit.map(|(status, _)| Status { revision: String::new(), ..status.clone() }).unwrap_or_default()
    });
    let activity = ui::activity();
    let hydrated = RwSignal::new(false);
    Effect::new(move || {
        document().get_element_by_id(ui::PRELOADED_ID).inspect(|answers| answers.remove());
        if let Some(revision) = untrack(|| visit.map(|(status, _)| status.revision.clone())) {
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
            <div class="top-bar-end">
                {move || is_demo.get().then(DemoButton)}
                <span class="target" title=move || format!("Builds go to {}", status.read().location)>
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
    let path = use_location().pathname;
    let sections = SECTIONS.map(|(label, href, symbol)| {
        let current = move || (path.read().split('/').nth(1) == href.strip_prefix('/')).then_some("page");
        view! { <a href=href aria-current=current>{icon(symbol)}{label}</a> }
    });
    view! {
        <aside class="sidebar" aria-label="Project">
            <nav class="sections" aria-label="Main">{sections.collect_view()}</nav>
            <div class="sidebar-footer">
                <ThemeSwitch />
                <a class="button quiet square" href="/settings" aria-label="Settings" title="Settings">
                    {icon(Icon::Settings)}
                </a>
            </div>
        </aside>
    }
}

fn project_errors(status: &Status) -> Option<AnyView> {
    let count = status.errors.len();
    let errors = status.errors.iter().take(ERRORS_SHOWN).cloned();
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
