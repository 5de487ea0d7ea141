//! The server's side of column lineage.

use std::sync::Arc;

use parking_lot::Mutex;
use tidemark_app::Problem;
use tidemark_app::columns::Columns;
use tidemark_engine::columns::ColumnLineage;
use tidemark_report::columns::ColumnTrace;

use super::State;

/// More lines than this are no longer read.
const MOST_STEPS: usize = 500;

/// The lineage and the workspace's revision at which it was begun.
#[derive(Default)]
struct Remembered(Mutex<Option<(u64, Arc<ColumnLineage>)>>);

impl State {
    /// Kept until a file changes or a run ends, either of which may change a table's columns.
    pub fn column_lineage(&self) -> Arc<ColumnLineage> {
        let (revision, engine) = (self.workspace.revision(), self.workspace.engine());
        let remembered = self.shared::<Remembered>();
        let mut remembered = remembered.0.lock();
        remembered.take_if(|(begun, _)| *begun != revision);
        remembered.get_or_insert_with(|| (revision, Arc::new(ColumnLineage::new(&engine)))).1.clone()
    }
}

impl Columns for State {
    fn trace(&self, unique_id: &str, column: &str) -> Result<ColumnTrace, Problem> {
        let lineage = self.column_lineage();
        let node = lineage
            .project()
            .by_unique_id(unique_id)
            .ok_or_else(|| Problem::not_found(format!("There is no node {unique_id}")))?;
        Ok(lineage.trace(node, &lineage.column_called(node, column)?, MOST_STEPS))
    }
}
