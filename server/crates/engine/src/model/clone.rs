//! `clone`. PostgreSQL cannot copy a table without copying its rows, so a clone is a view.

use tidemark_diagnostic::Result;
use tidemark_report::run::Level;
use tidemark_warehouse::RelationKind;

use crate::{Job, Outcome, Stages, relation_named};

pub(crate) fn clone(job: &Job<'_>) -> Result<Outcome> {
    let leave = |reason: String| {
        job.log(Level::Info, &reason);
        Ok(Outcome::success("No-op", None))
    };
    let options = job.options();
    let state = options.defer.as_ref().map(|defer| &defer.state).or(options.state.as_ref());
    let Some(original) =
        state.filter(|_| job.node.kind.is_refable()).and_then(|state| state.relation(job.node))
    else {
        return leave(format!("the state has no relation for {}", job.node.label()));
    };
    let target = job.relation();
    if relation_named(&original) == target {
        return leave(format!("{} is the original itself", target.label()));
    }
    if !options.full_refresh && job.session.kind_of(&target)?.is_some() {
        return leave(format!("{} already exists; `--full-refresh` replaces it", target.label()));
    }
    let query = format!("select * from {original}");
    let stages = Stages { compile: false, ..Stages::default() };
    job.write_with(stages, || super::replace_with_query(job, RelationKind::View, &query))
}
