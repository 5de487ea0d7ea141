//! What every built relation gets before its post-hooks: grants, comments and a note in the store.

mod comments;
mod grants;

use tidemark_diagnostic::Result;

use crate::Job;

pub(crate) fn apply(job: &Job<'_>) -> Result<()> {
    grant(job)?;
    comments::apply(job)?;
    job.note_built();
    Ok(())
}

pub(crate) fn grant(job: &Job<'_>) -> Result<()> {
    grants::apply(job).map_err(|error| error.note("in `grants`"))
}
