//! What the snapshot pages ask of the server.

use std::collections::BTreeMap;

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;
use tidemark_report::access::Caller;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::snapshot::{
    AsOf, Changes, Finding, Found, Mending, Overview, Preview, Size, Slice, Summary,
};

use crate::Problem;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub overview: Overview,
    /// Why the overview holds only what the project says.
    pub error: Option<Diagnostic>,
}

pub trait Snapshots: Send + Sync {
    fn list(&self, caller: &Caller) -> Vec<Listed>;
    fn overview(&self, caller: &Caller, name: &str) -> Result<Listed, Problem>;
    /// By name. A table that cannot be counted is left out.
    fn sizes(&self, names: Vec<String>) -> BTreeMap<String, Size>;
    fn preview(&self, name: &str, slice: Slice) -> Result<Preview, Problem>;
    fn last_changes(&self, name: &str, slice: Slice) -> Result<Changes, Problem>;
    fn search(&self, name: &str, key: &str) -> Result<Found, Problem>;
    fn as_of(&self, name: &str, moment: &str, page: u32) -> Result<AsOf, Problem>;
    fn diff(&self, name: &str, from: &str, to: &str, slice: Slice) -> Result<Changes, Problem>;
    fn check(&self, name: &str) -> Result<Option<Vec<Finding>>, Problem>;
    fn preview_mend(&self, name: &str, slice: Slice) -> Result<Mending, Problem>;
    fn mend(&self, name: &str, token: &str) -> Result<Mending, Problem>;
    fn undo(&self, name: &str, run: i64) -> Result<Summary, Problem>;
}

#[server(input = Json)]
pub(super) async fn list_snapshots() -> Result<Vec<Listed>, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| Ok::<_, Problem>(backend.snapshots().list(&caller))).await
}

#[server(input = Json)]
pub(super) async fn snapshot_overview(name: String) -> Result<Listed, Problem> {
    let caller = crate::caller()?;
    crate::call(Role::Viewer, move |backend| backend.snapshots().overview(&caller, &name)).await
}

#[server(input = Json)]
pub(super) async fn snapshot_sizes(names: Vec<String>) -> Result<BTreeMap<String, Size>, Problem> {
    crate::call(Role::Viewer, |backend| Ok::<_, Problem>(backend.snapshots().sizes(names))).await
}

#[server(input = Json)]
pub(super) async fn preview_snapshot(name: String, slice: Slice) -> Result<Preview, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().preview(&name, slice)).await
}

#[server(input = Json)]
pub(super) async fn last_snapshot_changes(name: String, slice: Slice) -> Result<Changes, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().last_changes(&name, slice)).await
}

#[server(input = Json)]
pub(super) async fn search_snapshot(name: String, key: String) -> Result<Found, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().search(&name, &key)).await
}

#[server(input = Json)]
pub(super) async fn snapshot_as_of(name: String, moment: String, page: u32) -> Result<AsOf, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().as_of(&name, &moment, page)).await
}

#[server(input = Json)]
pub(super) async fn diff_snapshot(
    name: String,
    from: String,
    to: String,
    slice: Slice,
) -> Result<Changes, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().diff(&name, &from, &to, slice)).await
}

#[server(input = Json)]
pub(super) async fn check_snapshot(name: String) -> Result<Option<Vec<Finding>>, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().check(&name)).await
}

#[server(input = Json)]
pub(super) async fn preview_snapshot_mend(name: String, slice: Slice) -> Result<Mending, Problem> {
    crate::call(Role::Analyst, move |backend| backend.snapshots().preview_mend(&name, slice)).await
}

#[server(input = Json)]
pub(super) async fn mend_snapshot(name: String, token: String) -> Result<Mending, Problem> {
    crate::access::note_write(&name);
    crate::call(Role::Operator, move |backend| backend.snapshots().mend(&name, &token)).await
}

#[server(input = Json)]
pub(super) async fn undo_snapshot(name: String, run: i64) -> Result<Summary, Problem> {
    crate::access::note_write(&name);
    crate::call(Role::Operator, move |backend| backend.snapshots().undo(&name, run)).await
}
