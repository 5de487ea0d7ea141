//! The server's side of the snapshot pages.

use std::collections::{BTreeMap, BTreeSet};

use axum::extract::{self, Path, Query};
use axum::response::Response;
use serde::Deserialize;
use tidemark_app::Problem;
use tidemark_app::snapshots::{Listed, Snapshots};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::{Engine, Job, snapshot};
use tidemark_project::NodeKind;
use tidemark_report::access::{Caller, Role};
use tidemark_report::snapshot::{AsOf, Changes, Finding, Found, Mending, Preview, Size, Slice, Summary};

use super::access::Routes;
use super::{State, download};

impl State {
    fn on_snapshot<T>(&self, name: &str, work: impl FnOnce(&Job<'_>) -> Result<T>) -> Result<T, Problem> {
        on_snapshot_of(&self.workspace.engine(), name, work)
    }

    /// A write goes by the files as they are now, and every open page hears of it.
    fn change_snapshot<T>(&self, name: &str, work: impl FnOnce(&Job<'_>) -> Result<T>) -> Result<T, Problem> {
        on_snapshot_of(&self.workspace.reload()?, name, work).inspect(|_| self.workspace.notify())
    }
}

fn on_snapshot_of<T>(
    engine: &Engine,
    name: &str,
    work: impl FnOnce(&Job<'_>) -> Result<T>,
) -> Result<T, Problem> {
    let node =
        engine.project.find(NodeKind::Snapshot, name).map_err(|error| Problem::not_found(error.message))?;
    let job = engine.job(node);
    Ok(work(&job).map_err(|error| job.locate(error))?)
}

/// One snapshot that cannot be read must not hide the others.
fn listed(job: &Job<'_>) -> Listed {
    match snapshot::overview(job) {
        Ok(overview) => Listed { overview, error: None },
        Err(error) => Listed { overview: snapshot::outline(job), error: Some(job.locate(error)) },
    }
}

/// Keys and the database's own words are row data, which a viewer may not see.
fn listed_for(caller: &Caller, mut listed: Listed) -> Listed {
    if !caller.may(Role::Analyst) {
        listed.overview.hide_keys();
        listed.error = listed.error.map(|_| Diagnostic::new("This snapshot cannot be read"));
    }
    listed
}

impl Snapshots for State {
    fn list(&self, caller: &Caller) -> Vec<Listed> {
        let engine = self.workspace.engine();
        let unreachable = engine.session().backend_pid().err();
        let jobs = engine.project.nodes_of(NodeKind::Snapshot).map(|node| engine.job(node));
        let read = |job| match &unreachable {
            Some(_) => Listed { overview: snapshot::outline(&job), error: unreachable.clone() },
            None => listed(&job),
        };
        let mut list: Vec<Listed> = jobs.map(read).map(|listed| listed_for(caller, listed)).collect();
        list.sort_by(|a, b| a.overview.name.cmp(&b.overview.name));
        list
    }

    fn overview(&self, caller: &Caller, name: &str) -> Result<Listed, Problem> {
        self.on_snapshot(name, |job| Ok(listed_for(caller, listed(job))))
    }

    fn sizes(&self, names: Vec<String>) -> BTreeMap<String, Size> {
        let count = |name: String| self.on_snapshot(&name, snapshot::size).ok().map(|size| (name, size));
        BTreeSet::from_iter(names).into_iter().filter_map(count).collect()
    }

    fn preview(&self, name: &str, slice: Slice) -> Result<Preview, Problem> {
        on_snapshot_of(&self.workspace.current_engine()?, name, |job| snapshot::preview(job, slice))
    }

    fn last_changes(&self, name: &str, slice: Slice) -> Result<Changes, Problem> {
        self.on_snapshot(name, |job| snapshot::last_changes(job, slice))
    }

    fn search(&self, name: &str, key: &str) -> Result<Found, Problem> {
        self.on_snapshot(name, |job| snapshot::search(job, key))
    }

    fn as_of(&self, name: &str, moment: &str, page: u32) -> Result<AsOf, Problem> {
        self.on_snapshot(name, |job| snapshot::as_of(job, moment, page))
    }

    fn diff(&self, name: &str, from: &str, to: &str, slice: Slice) -> Result<Changes, Problem> {
        self.on_snapshot(name, |job| snapshot::diff(job, from, to, slice))
    }

    fn check(&self, name: &str) -> Result<Option<Vec<Finding>>, Problem> {
        self.on_snapshot(name, snapshot::check)
    }

    fn preview_mend(&self, name: &str, slice: Slice) -> Result<Mending, Problem> {
        self.on_snapshot(name, |job| snapshot::preview_mend(job, slice))
    }

    fn mend(&self, name: &str, token: &str) -> Result<Mending, Problem> {
        self.change_snapshot(name, |job| snapshot::mend(job, Some(token)))
    }

    fn undo(&self, name: &str, run: i64) -> Result<Summary, Problem> {
        self.change_snapshot(name, |job| snapshot::undo(job, Some(run)))
    }
}

pub fn routes() -> Routes {
    Routes::new().get("/snapshots/{name}/export.csv", Role::Analyst, export)
}

/// The table as of `at`, or with `since` what changed between the two.
#[derive(Deserialize)]
struct Moments {
    at: String,
    since: Option<String>,
}

async fn export(
    extract::State(state): extract::State<State>,
    Path(name): Path<String>,
    Query(Moments { at, since }): Query<Moments>,
) -> Response {
    let file_name = if since.is_some() { format!("{name} changes") } else { format!("{name} as of {at}") };
    download::csv(&file_name, move |out| {
        let engine = state.workspace.engine();
        let job = engine.job(engine.project.find(NodeKind::Snapshot, &name)?);
        match &since {
            Some(since) => snapshot::export_diff(&job, since, &at, out),
            None => snapshot::export_as_of(&job, &at, out),
        }
    })
    .await
}
