//! A node's SQL and rows, for looking at. Nothing here can write.

use std::sync::Arc;

use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind, Overrides, Runtime};
use tidemark_report::grid::Grid;
use tidemark_warehouse::Isolation;

use crate::job::runtime;
use crate::{Engine, Job, Rendering, operation, testing};

const FIRST_BUILD: Rendering = Rendering { full_refresh: true, batch: None };
/// Longer values are cut, so that a column of documents does not swamp the page.
const CELL_CHARACTERS: usize = 500;

/// The SQL of a first build, made without the database and so without any row data.
pub fn compile_offline(engine: &Engine, node: &Node) -> Result<String> {
    let job = engine.job(node);
    let runtime = Runtime { database: None, ..runtime(&job.run, &job.session, Some(node), &FIRST_BUILD) };
    Ok(engine.project.compile(node, &runtime)?.sql)
}

/// The SQL of a first build, for a node whose Jinja queries the database.
pub fn compile_online(engine: &Engine, node: &Node) -> Result<String> {
    let job = engine.job(node);
    read_only(&job, || Ok(job.compile_with(&FIRST_BUILD)?.to_string()))
}

/// The first rows of a node's table or query; for a test, those that fail it now.
pub fn sample(engine: &Engine, node: &Node, limit: u64) -> Result<Grid> {
    let job = engine.job(node);
    let mut found = read_only(&job, || {
        let query = match node.kind {
            _ if node.has_relation() => format!("select * from {}", job.relation()),
            NodeKind::Test => testing::failing_rows(node, &job.compile_in(&as_if_storing_failures(&job)?)?),
            _ => job.compile()?.to_string(),
        };
        operation::first_rows(&job.session, &query, Some(limit))
    })?;
    for cell in found.rows.iter_mut().flatten().flatten() {
        if let Some((end, _)) = cell.char_indices().nth(CELL_CHARACTERS) {
            cell.replace_range(end.., "…");
        }
    }
    Ok(Grid { columns: found.names(), rows: found.rows })
}

/// A test such as `not_null` then selects whole rows, and not only the column that is null.
fn as_if_storing_failures(job: &Job<'_>) -> Result<Runtime> {
    let macros = [("should_store_failures".into(), true.into())].into_iter().collect();
    let overrides = Some(Arc::new(Overrides { macros, ..Overrides::default() }));
    Ok(Runtime { overrides, ..job.runtime(&Rendering::default())? })
}

fn read_only<T>(job: &Job<'_>, read: impl FnOnce() -> Result<T>) -> Result<T> {
    job.session.rehearse(Isolation::ReadOnly, || {
        job.session.execute("set local statement_timeout = '15s'; set local lock_timeout = '3s'")?;
        read()
    })
}
