//! What the docs pages ask for. The static site answers what it can from its files.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
#[cfg(feature = "ssr")]
use tidemark_report::access::Role;
use tidemark_report::grid::Grid;
use tidemark_report::housekeeping::{QueryPlan, Storage};
use tidemark_report::runs::NodeOutcome;

use super::{Branch, BranchRequest, Code, Hit, Inherited, Marks, NodeDetail, Overview, site};
use crate::Problem;

/// For what anyone may read and cannot fail.
#[cfg(feature = "ssr")]
async fn read<T: Send + 'static>(
    work: impl FnOnce(&dyn super::Catalog) -> T + Send + 'static,
) -> Result<T, Problem> {
    crate::call(Role::Viewer, |backend| Ok::<_, Problem>(work(backend.catalog()))).await
}

pub(super) async fn overview((): ()) -> Result<Overview, Problem> {
    match site() {
        Some(site) => Ok(site.overview.clone()),
        None => catalog_overview().await,
    }
}

#[server(input = Json)]
async fn catalog_overview() -> Result<Overview, Problem> {
    read(|catalog| catalog.overview()).await
}

pub(crate) async fn database_trouble((): ()) -> Result<Option<String>, Problem> {
    if site().is_some() { Ok(None) } else { catalog_database_trouble().await }
}

#[server(input = Json)]
async fn catalog_database_trouble() -> Result<Option<String>, Problem> {
    read(|catalog| catalog.database_trouble()).await
}

pub(super) async fn node(id: String) -> Result<NodeDetail, Problem> {
    let node = match site() {
        Some(site) => site.node(&id).await?.map(|node| node.detail),
        None => catalog_node(id.clone()).await?,
    };
    node.ok_or_else(|| Problem::not_found(format!("The project has no node with the id {id}")))
}

#[server(input = Json)]
async fn catalog_node(id: String) -> Result<Option<NodeDetail>, Problem> {
    read(move |catalog| catalog.node(&id)).await
}

pub(super) async fn branch(request: BranchRequest) -> Result<Branch, Problem> {
    match site() {
        Some(site) => Ok(site.index.branch(&request, &Marks::default())),
        None => catalog_branch(request).await,
    }
}

#[server(input = Json)]
async fn catalog_branch(request: BranchRequest) -> Result<Branch, Problem> {
    read(move |catalog| catalog.branch(&request)).await
}

pub(super) async fn search(text: String) -> Result<Vec<Hit>, Problem> {
    match site() {
        Some(site) => Ok(site.index.search(&text, &site.stored_columns, &Marks::default())),
        None => catalog_search(text).await,
    }
}

#[server(input = Json)]
async fn catalog_search(text: String) -> Result<Vec<Hit>, Problem> {
    read(move |catalog| catalog.search(&text)).await
}

pub(super) async fn inherited(id: String) -> Result<Vec<Inherited>, Problem> {
    match site() {
        Some(site) => Ok(site.node(&id).await?.map_or_default(|node| node.inherited)),
        None => catalog_inherited(id).await,
    }
}

#[server(input = Json)]
async fn catalog_inherited(id: String) -> Result<Vec<Inherited>, Problem> {
    crate::call(Role::Viewer, move |backend| backend.catalog().inherited(&id)).await
}

pub(super) async fn compiled(id: String) -> Result<Option<Code>, Problem> {
    match site() {
        Some(site) => Ok(site.node(&id).await?.and_then(|node| node.compiled)),
        None => catalog_compiled(id).await,
    }
}

#[server(input = Json)]
async fn catalog_compiled(id: String) -> Result<Option<Code>, Problem> {
    crate::call(Role::Viewer, move |backend| backend.catalog().compiled(&id)).await
}

#[server(input = Json)]
pub(super) async fn catalog_compiled_with_database(id: String) -> Result<Code, Problem> {
    crate::call(Role::Analyst, move |backend| backend.catalog().compiled_with_database(&id)).await
}

#[server(input = Json)]
pub(super) async fn catalog_sample(id: String) -> Result<Grid, Problem> {
    crate::call(Role::Analyst, move |backend| backend.catalog().sample(&id)).await
}

#[server(input = Json)]
pub(super) async fn catalog_history(id: String) -> Result<Vec<NodeOutcome>, Problem> {
    crate::call(Role::Viewer, move |backend| backend.catalog().history(&id)).await
}

#[server(input = Json)]
pub(super) async fn catalog_storage(id: String) -> Result<Storage, Problem> {
    crate::call(Role::Viewer, move |backend| backend.catalog().storage(&id)).await
}

#[server(input = Json)]
pub(super) async fn catalog_plan(id: String) -> Result<QueryPlan, Problem> {
    crate::call(Role::Analyst, move |backend| backend.catalog().plan(&id)).await
}
