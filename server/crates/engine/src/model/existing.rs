//! Whether a relation can be rebuilt where it stands, with the same result as replacing it.

use tidemark_diagnostic::Result;
use tidemark_warehouse::{RelationKind, args};

use crate::Job;

/// Whether the job's relation is of this kind, and has no grants, indexes, comments or the like, which
/// a rebuild starts without.
pub(super) fn is_bare(job: &Job<'_>, kind: RelationKind) -> Result<bool> {
    let found: Option<(String, bool)> =
        job.session.fetch_optional(include_str!("existing.sql"), args![job.relation().to_string()])?;
    Ok(found.is_some_and(|(code, is_bare)| is_bare && RelationKind::from_code(&code) == Some(kind)))
}
