//! The server's side of column lineage.

mod web;

use std::sync::Arc;

use tidemark_app::Problem;
use tidemark_app::columns::Columns;
use tidemark_engine::columns::ColumnLineage;
use tidemark_report::access::{Caller, Role};
use tidemark_report::columns::ColumnTrace;
pub use web::web;

use super::State;
use crate::workspace::Latest;

impl State {
    /// Kept until a file changes or a run ends, either of which may change a table's columns.
    pub fn column_lineage(&self) -> Arc<ColumnLineage> {
        self.shared::<Latest<u64, ColumnLineage>>()
            .get_or_build(self.workspace.revision(), || ColumnLineage::new(&self.workspace.engine()))
    }
}

impl Columns for State {
    fn trace(&self, caller: &Caller, unique_id: &str, column: &str) -> Result<ColumnTrace, Problem> {
        let lineage = self.column_lineage();
        let node = lineage
            .project()
            .by_unique_id(unique_id)
            .ok_or_else(|| Problem::not_found(format!("There is no node {unique_id}")))?;
        let mut trace = lineage.trace(node, &lineage.column_called(node, column)?, ColumnTrace::PAGE_STEPS);
        if !caller.may(Role::Analyst) {
            trace.withhold_reasons();
        }
        Ok(trace)
    }
}
