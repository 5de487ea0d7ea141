//! A node's query plan.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::Node;
use tidemark_report::housekeeping::QueryPlan;
use tidemark_warehouse::{Isolation, args};

use super::IMPATIENT;
use crate::model::incremental::{Incremental, Strategy};
use crate::model::microbatch::Schedule;
use crate::{Engine, Rendering};

/// The plan of the query that the node's next run would start with.
pub fn plan(engine: &Engine, node: &Node) -> Result<QueryPlan> {
    let job = engine.job(node);
    let explained = job.session.rehearse(Isolation::ReadOnly, || {
        job.session.defer(IMPATIENT);
        let is_microbatch = node.config.materialized() == "incremental"
            && Incremental::of(node).strategy == Strategy::Microbatch;
        let batch = if is_microbatch { Schedule::of(&job)?.batches.pop() } else { None };
        let sql = job.compile_with(&Rendering { batch, ..Rendering::default() })?;
        // Prepared, so that the text can only ever be one statement.
        job.session.fetch::<(String,)>(&format!("explain (\n{sql}\n)"), args![])
    });
    let lines = explained.map_err(|error| job.locate(error))?;
    let text = lines.into_iter().map(|(line,)| line).join("\n");
    Ok(QueryPlan { text: tidemark_diagnostic::secrets::mask(&text).into_owned() })
}
