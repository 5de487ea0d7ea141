//! What surrounds every page: the document, navigation, the header and live updates.

#[cfg(feature = "ssr")]
mod document;
mod frame;
mod live;
mod theme;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::{Caller, Role};

#[cfg(feature = "ssr")]
pub use document::{Assets, document, static_document};
pub(crate) use frame::{Frame, sections};

use crate::Problem;
use crate::ui::{Empty, Icon, Loaded, Page};

/// What the frame asks of the server.
pub trait Shell: Send + Sync {
    fn status(&self) -> Status;
}

/// The served project, as the header and its banners describe it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub project: String,
    pub target: String,
    /// Which database and schema the target is.
    pub location: String,
    pub demo: bool,
    /// Why the files on disk do not load. Pages show the last version that did.
    pub first_errors: Vec<Diagnostic>,
    pub error_count: usize,
    /// Changes whenever open pages should load again.
    pub revision: String,
}

type Visit = (Status, Option<Caller>);

async fn visit() -> Result<Visit, Problem> {
    let Some(site) = crate::catalog::site() else { return shell_status().await };
    Ok((
        Status { project: site.overview.project.clone(), target: site.target.clone(), ..Status::default() },
        None,
    ))
}

#[server(input = Json)]
async fn shell_status() -> Result<(Status, Option<Caller>), Problem> {
    let status = crate::call(Role::Viewer, |backend| Ok::<_, Problem>(backend.shell().status())).await?;
    Ok((status, Some(crate::caller()?)))
}

/// Who is looking at the page. Nobody, in the static site.
pub fn use_caller() -> Signal<Option<Caller>> {
    let visit = use_context::<Loaded<Visit>>();
    Signal::derive(move || visit?.map(|(_, caller)| caller.clone())?)
}

/// Whether to offer what needs `role`. The server checks again.
pub fn use_may(role: Role) -> Signal<bool> {
    let caller = use_caller();
    Memo::new(move |_| caller.get().is_some_and(|caller| caller.may(role))).into()
}

#[component]
pub(crate) fn NotFoundPage() -> impl IntoView {
    view! { <Page title="Not found">{not_found("There is no page at this address".to_owned())}</Page> }
}

/// Says that the address names nothing, and makes the response say so too.
pub(crate) fn not_found(message: String) -> AnyView {
    #[cfg(feature = "ssr")]
    if let Some(response) = use_context::<leptos_axum::ResponseOptions>() {
        response.set_status(axum::http::StatusCode::NOT_FOUND);
    }
    view! {
        <Empty icon=Icon::Search title=message detail="It may have been renamed or removed. Press Ctrl-K to search.">
            <a class="button" href=crate::links::overview()>"Go to the overview"</a>
        </Empty>
    }
    .into_any()
}
