//! Seeds and uploads.

mod list;
mod page;
mod picker;
mod preview;
mod reading;
mod uploader;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
pub use list::SeedsPage;
pub use page::SeedPage;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::seed::{Choices, Loaded, Preview, RowPage, SeedDetail, SeedSummary, Staged};

use crate::Problem;

/// A staged file, and what should become of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    /// [`Staged::id`].
    pub upload: String,
    pub seed: String,
    pub choices: Choices,
}

/// What these pages ask of the server.
pub trait Seeds: Send + Sync {
    fn list(&self) -> Vec<SeedSummary>;
    fn detail(&self, name: &str) -> Result<SeedDetail, Problem>;
    /// Rows of a version, or else of the table. `None` when there is no table yet.
    fn rows(&self, name: &str, version: Option<i32>, offset: u64) -> Result<Option<RowPage>, Problem>;
    /// Makes an earlier version ready to be previewed and loaded like an upload.
    fn stage_version(&self, name: &str, version: i32) -> Result<Staged, Problem>;
    fn preview(&self, proposal: &Proposal) -> Result<Preview, Diagnostic>;
    /// `state` comes from the preview that the person saw.
    fn load(&self, proposal: &Proposal, state: &str, author: &str, note: &str) -> Result<Loaded, Diagnostic>;
}

#[server(input = Json)]
async fn list_seeds() -> Result<Vec<SeedSummary>, Problem> {
    crate::call(Role::Viewer, |backend| Ok::<_, Problem>(backend.seeds().list())).await
}

#[server(input = Json)]
async fn describe_seed(name: String) -> Result<SeedDetail, Problem> {
    crate::call(Role::Viewer, move |backend| backend.seeds().detail(&name)).await
}

#[server(input = Json)]
async fn seed_rows(name: String, version: Option<i32>, offset: u64) -> Result<Option<RowPage>, Problem> {
    crate::call(Role::Analyst, move |backend| backend.seeds().rows(&name, version, offset)).await
}

#[server(input = Json)]
async fn stage_seed_version(name: String, version: i32) -> Result<Staged, Problem> {
    crate::call(Role::Operator, move |backend| backend.seeds().stage_version(&name, version)).await
}

#[server(input = Json)]
async fn preview_seed(proposal: Proposal) -> Result<Preview, Problem> {
    crate::call(Role::Operator, move |backend| backend.seeds().preview(&proposal)).await
}

#[server(input = Json)]
async fn load_seed(proposal: Proposal, state: String, note: String) -> Result<Loaded, Problem> {
    crate::access::note_write(&proposal.seed);
    let author = crate::caller()?.name;
    crate::call(Role::Operator, move |backend| backend.seeds().load(&proposal, &state, &author, &note)).await
}
