//! Builds models.

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{Job, Outcome};

pub(crate) fn run(_: &Job<'_>) -> Result<Outcome> {
    Err(Diagnostic::new("this kind of node cannot be run yet"))
}

pub(crate) fn clone(job: &Job<'_>) -> Result<Outcome> {
    run(job)
}

/// Replaces the job's relation with a plain table or view of `query`, in the open transaction.
pub(crate) fn replace_with_query(
    job: &Job<'_>,
    _: tidemark_warehouse::RelationKind,
    _query: &str,
) -> Result<Outcome> {
    run(job)
}
