//! The server's side of the docs pages.

mod detail;
mod directory;
pub mod export;
pub mod files;
mod health;
mod highlight;
mod judge;
pub(super) mod markdown;
mod overview;
mod properties;
mod vitals;

use std::sync::Arc;

use axum::extract;
use axum::response::Response;
use tidemark_app::catalog::{
    Branch, BranchRequest, Catalog, Code, ColumnDetail, HISTORY_LENGTH, Hit, Inherited, Kind, NodeDetail,
    Overview, Presence, SAMPLE_ROWS, StoredColumns,
};
use tidemark_app::links::Venue;
use tidemark_app::ui::Tone;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::catalog::{self, Table};
use tidemark_engine::columns::ColumnLineage;
use tidemark_engine::{Engine, housekeeping};
use tidemark_project::Node;
use tidemark_report::access::Role;
use tidemark_report::grid::Grid;
use tidemark_report::housekeeping::{QueryPlan, Storage};
use tidemark_report::runs::NodeOutcome;

use self::detail::Describer;
use self::directory::Directory;
use super::State;
use super::access::Routes;
use crate::workspace::Version;

fn directory(version: &Version) -> Arc<Directory> {
    version.derived(|engine| Directory::new(engine.project.clone()))
}

impl State {
    /// Tells each node's health by its unique id.
    pub fn health(&self) -> impl Fn(&str) -> Tone {
        let vitals = self.vitals();
        move |unique_id| {
            vitals.directory.index.position(unique_id).map_or_default(|at| vitals.health.marks.of(at))
        }
    }

    /// Kept until a file changes or a run ends.
    fn stored_columns(&self, directory: &Directory) -> Result<Arc<StoredColumns>> {
        directory.latest_columns.get_or_try(self.workspace.revision(), || {
            let nodes: Vec<&Node> =
                directory.project.nodes().iter().filter(|node| node.has_relation()).collect();
            let tables = catalog::read_tables(&self.workspace.warehouse().session(), &nodes)?;
            Ok(directory.stored_columns(&tables))
        })
    }

    fn with_node<T>(
        &self,
        unique_id: &str,
        work: impl FnOnce(&Engine, &Node, Describer<'_>) -> Result<T>,
    ) -> Result<T> {
        let version = self.workspace.version();
        let node = version.engine.project.by_unique_id(unique_id);
        let node =
            node.ok_or_else(|| Diagnostic::new(format!("the project has no node with the id {unique_id}")))?;
        work(&version.engine, node, Describer { directory: &directory(&version), venue: Venue::Server })
    }
}

impl Catalog for State {
    fn overview(&self) -> Overview {
        let overview =
            self.workspace.version().derived(|engine| overview::overview(&engine.project, Venue::Server));
        Overview { findings: self.vitals().health.findings.clone(), ..(*overview).clone() }
    }

    fn database_trouble(&self) -> Option<String> {
        self.vitals().trouble.clone()
    }

    fn node(&self, unique_id: &str) -> Option<NodeDetail> {
        let vitals = self.vitals();
        let position = vitals.directory.index.position(unique_id)?;
        let node =
            vitals.directory.node(position).filter(|node| node.has_relation() && vitals.trouble.is_none());
        let (table, presence) =
            node.and_then(|node| look_at(&self.workspace.engine(), node).ok()).unwrap_or_default();
        let describer = Describer { directory: &vitals.directory, venue: Venue::Server };
        let mut detail =
            NodeDetail { presence, ..describer.detail(position, table.as_ref(), &vitals.health) };
        if table.is_none() && vitals.trouble.is_none() && detail.node.kind == Kind::Model {
            add_selected_columns(&mut detail, &self.column_lineage());
        }
        Some(detail)
    }

    fn branch(&self, request: &BranchRequest) -> Branch {
        let vitals = self.vitals();
        vitals.directory.index.branch(request, &vitals.health.marks)
    }

    fn search(&self, text: &str) -> Vec<Hit> {
        let vitals = self.vitals();
        let stored = vitals.trouble.is_none().then(|| self.stored_columns(&vitals.directory).ok()).flatten();
        vitals.directory.index.search(text, &stored.unwrap_or_default(), &vitals.health.marks)
    }

    fn inherited(&self, unique_id: &str) -> Result<Vec<Inherited>> {
        let lineage = self.column_lineage();
        self.with_node(unique_id, |_, _, describer| Ok(describer.inherited(&lineage, unique_id)))
    }

    fn compiled(&self, unique_id: &str) -> Result<Option<Code>> {
        self.with_node(unique_id, |engine, node, describer| Ok(describer.compiled_offline(engine, node)))
    }

    fn compiled_with_database(&self, unique_id: &str) -> Result<Code> {
        self.with_node(unique_id, |engine, node, describer| {
            Ok(describer.compiled(node, &catalog::compile_online(engine, node)?))
        })
    }

    fn sample(&self, unique_id: &str) -> Result<Grid> {
        self.with_node(unique_id, |engine, node, _| catalog::sample(engine, node, SAMPLE_ROWS))
    }

    fn history(&self, unique_id: &str) -> Result<Vec<NodeOutcome>> {
        self.store()?
            .map_or(Ok(Vec::new()), |store| store.node_history(&self.scope(), unique_id, HISTORY_LENGTH))
    }

    fn storage(&self, unique_id: &str) -> Result<Storage> {
        self.with_node(unique_id, |engine, node, _| housekeeping::storage(engine, node))
    }

    fn plan(&self, unique_id: &str) -> Result<QueryPlan> {
        self.with_node(unique_id, |engine, node, _| housekeeping::plan(engine, node))
    }
}

/// A model that is ephemeral or not built has no table, but its SQL names its columns.
fn add_selected_columns(detail: &mut NodeDetail, lineage: &ColumnLineage) {
    let Some(node) = lineage.project().by_unique_id(&detail.node.id) else { return };
    let undeclared = lineage.columns(node).iter().filter(|name| node.column(name).is_none());
    let column =
        |name: &String| ColumnDetail { name: name.clone(), undocumented: true, ..ColumnDetail::default() };
    detail.columns.extend(undeclared.map(column));
}

fn look_at(engine: &Engine, node: &Node) -> Result<(Option<Table>, Presence)> {
    let session = engine.session();
    let Some(table) = catalog::read_tables(&session, &[node])?.remove(&node.id) else {
        return Ok((None, Presence::Absent));
    };
    // A table that is locked, or that this role may not read, still has its columns shown.
    let size = table.is_stored().then(|| catalog::measure(&session, node).ok()).flatten();
    let presence = Presence::Found {
        rows: size.as_ref().map(|size| size.rows),
        rows_are_exact: size.as_ref().is_some_and(|size| size.rows_are_exact),
        bytes: size.map(|size| size.bytes),
    };
    Ok((Some(table), presence))
}

pub fn routes() -> Routes {
    Routes::new().get("/project-assets/{*path}", Role::Viewer, project_asset)
}

async fn project_asset(
    extract::State(state): extract::State<State>,
    extract::Path(path): extract::Path<String>,
) -> Response {
    files::project_asset(&state.workspace.engine().project, &path).await
}
