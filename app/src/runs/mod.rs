//! Runs and their history.

mod button;
mod gantt;
mod list;
mod page;
mod panels;
mod status;

pub use button::{BuildEverything, RunButton};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
pub use list::RunsPage;
pub use page::RunPage;
pub use status::status_tone;
pub(crate) use status::{reload_while, run_badge, run_look};
use tidemark_diagnostic::Result;
use tidemark_report::access::Caller;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::runs::{Origin, RunDetail, RunFilter, RunProgress, RunQuery, RunSummary};

use crate::Problem;

const RUNS_PER_PAGE: usize = 50;

/// What these pages ask of the server. What may quote row data is left out for a caller who may not see it.
pub trait Runs: Send + Sync {
    fn list(&self, caller: &Caller, filter: &RunFilter, limit: usize) -> Result<Vec<RunSummary>>;
    fn detail(&self, caller: &Caller, id: i64, query: &RunQuery) -> Result<RunDetail, Problem>;
    fn progress(&self, caller: &Caller, id: i64) -> Result<RunProgress, Problem>;
    /// Returns the id of the new run, or of the same one if that is still unfinished.
    fn start(&self, caller: &Caller, command: &str, origin: Origin) -> Result<i64>;
    fn cancel(&self, caller: &Caller, id: i64) -> Result<(), Problem>;
    /// Queues the run's command again, for the nodes that did not succeed.
    fn retry(&self, caller: &Caller, id: i64, origin: Origin) -> Result<i64, Problem>;
}

/// Joins words into a command line, quoting those that need it.
pub fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_.,:+@/=".contains(c));
    let quote = |word: &'a str| match shlex::try_quote(word) {
        Ok(quoted) if !is_plain(word) => quoted,
        _ => word.into(),
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[server(input = Json)]
async fn list_runs(filter: RunFilter) -> Result<Vec<RunSummary>, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| backend.runs().list(&caller, &filter, RUNS_PER_PAGE)).await
}

#[server(input = Json)]
async fn read_run(id: String, query: RunQuery) -> Result<RunDetail, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| {
        let id = id.parse().map_err(|_| Problem::not_found(format!("There is no run {id}")))?;
        backend.runs().detail(&caller, id, &query)
    })
    .await
}

#[server(input = Json)]
async fn watch_run(id: i64) -> Result<RunProgress, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| backend.runs().progress(&caller, id)).await
}

#[server(input = Json)]
async fn start_run(command: String) -> Result<i64, Problem> {
    let caller = crate::caller()?;
    crate::access::note_write(&command);
    crate::call(Role::Operator, move |backend| backend.runs().start(&caller, &command, Origin::Page)).await
}

#[server(input = Json)]
async fn cancel_run(id: i64) -> Result<(), Problem> {
    let caller = crate::caller()?;
    crate::access::note_write(&id.to_string());
    crate::call(Role::Operator, move |backend| backend.runs().cancel(&caller, id)).await
}

#[server(input = Json)]
async fn retry_run(id: i64) -> Result<i64, Problem> {
    let caller = crate::caller()?;
    crate::access::note_write(&id.to_string());
    crate::call(Role::Operator, move |backend| backend.runs().retry(&caller, id, Origin::Page)).await
}
