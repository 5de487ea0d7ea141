//! The server's side of the compare pages.

use axum::extract::{self, Path};
use axum::response::Response;
use tidemark_app::Problem;
use tidemark_app::compare::Compare;
use tidemark_diagnostic::Diagnostic;
use tidemark_engine::compare;
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::access::Role;
use tidemark_report::compare::{ComparedModel, ModelComparisons, RowFilter, RowPage};

use super::access::Routes;
use super::{State, download};

impl Compare for State {
    fn models(&self) -> (Vec<ComparedModel>, Option<Diagnostic>) {
        let engine = self.workspace.engine();
        let verdicts = compare::latest_verdicts(&engine);
        (compare::models(&engine.project, verdicts.as_deref().unwrap_or_default()), verdicts.err())
    }

    fn comparisons(&self, name: &str, id: Option<i64>) -> Result<ModelComparisons, Problem> {
        let engine = self.workspace.engine();
        Ok(compare::comparisons(&engine, incremental(&engine.project, name)?, id)?)
    }

    fn rows(&self, name: &str, id: i64, filter: &RowFilter) -> Result<RowPage, Problem> {
        let engine = self.workspace.engine();
        Ok(compare::differing_rows(&engine, incremental(&engine.project, name)?, id, filter)?)
    }
}

fn incremental<'a>(project: &'a Project, name: &str) -> Result<&'a Node, Problem> {
    let found = project.find(NodeKind::Model, name).ok().filter(|node| compare::is_comparable(node));
    found.ok_or_else(|| Problem::not_found(format!("There is no incremental model called {name}")))
}

pub fn routes() -> Routes {
    Routes::new().get("/compare/{name}/{id}/rows.csv", Role::Analyst, export)
}

async fn export(
    extract::State(state): extract::State<State>,
    Path((name, id)): Path<(String, i64)>,
) -> Response {
    let (engine, file_name) = (state.workspace.engine(), format!("{name}_differences"));
    download::csv(&file_name, move |out| {
        let node = incremental(&engine.project, &name).map_err(|problem| problem.diagnostic)?;
        compare::export(&engine, node, id, out)
    })
    .await
}
