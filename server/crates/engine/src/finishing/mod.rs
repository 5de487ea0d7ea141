//! Grants and comments, applied to whatever a node built.

use tidemark_diagnostic::Result;

use crate::Job;

pub(crate) fn apply(job: &Job<'_>) -> Result<()> {
    job.session.kind_of(&job.relation()).map(drop)
}
