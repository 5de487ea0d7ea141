//! The `view` materialization.

use tidemark_diagnostic::Result;
use tidemark_warehouse::{Relation, RelationKind};

use super::{contract, existing, overrides, run_sql_header};
use crate::{Job, Outcome};

pub(super) fn build(job: &Job<'_>, sql: &str) -> Result<Outcome> {
    job.spare_snapshot()?;
    let (target, swap) = (job.relation(), job.swap()?);
    if overrides::is_overridden(job, &["create_view_as", "get_create_view_as_sql"]) {
        swap.replace(&target, |name| {
            overrides::create(job, "get_create_view_as_sql(relation, sql)", name, sql)
        })?;
        return Ok(created());
    }
    run_sql_header(job)?;
    contract::check(job, sql)?;
    let definition = |name: &Relation| format!("view {name} as (\n{sql}\n)");
    job.record_statement(&format!("create {}", definition(&target)))?;
    if !(existing::is_bare(job, RelationKind::View)? && swap.redefine(&target, sql)?) {
        swap.replace(&target, |name| job.session.batch(&format!("create {}", definition(name))))?;
    }
    Ok(created())
}

pub(super) fn created() -> Outcome {
    Outcome::success("CREATE VIEW", None)
}
