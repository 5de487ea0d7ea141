//! The `materialized_view` materialization.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::swap::scratch_name;
use tidemark_warehouse::{Isolation, Relation, RelationKind, args};

use super::indexes::{self, Existing};
use crate::{Job, Outcome};

pub(super) fn build(job: &Job<'_>, sql: &str) -> Result<Outcome> {
    job.spare_snapshot()?;
    let target = job.relation();
    let exists = job.session.kind_of(&target)? == Some(RelationKind::MaterializedView);
    if exists && !job.full_refresh() && has_query(job, &target, sql)? {
        return refresh(job, &target);
    }
    let create = |name: &Relation| format!("create materialized view {name} as (\n{sql}\n)");
    job.record_statement(&create(&target))?;
    let rows = job.swap()?.replace(&target, |name| {
        let rows = job.session.execute(&create(name))?;
        indexes::create(job, name).map(|()| rows)
    })?;
    Ok(super::table::created(rows))
}

/// PostgreSQL spells both queries, so that a new column under `select *` counts and a comment does not.
fn has_query(job: &Job<'_>, target: &Relation, sql: &str) -> Result<bool> {
    let probe = scratch_name(target, "shape");
    job.session.rehearse(Isolation::ReadCommitted, || {
        job.session.batch(&format!("create view {probe} as (\n{sql}\n)"))?;
        let compare = "select pg_get_viewdef(to_regclass($1)) = pg_get_viewdef(to_regclass($2))";
        job.session.fetch_one(compare, args![target.to_string(), probe.to_string()]).map(|(is_same,)| is_same)
    })
}

fn refresh(job: &Job<'_>, target: &Relation) -> Result<Outcome> {
    let wanted = indexes::wanted(job)?;
    let existing = Existing::on(&job.session, target)?;
    let missing =
        wanted.iter().filter(|index| !existing.iter().any(|has| has.is(index))).cloned().collect_vec();
    let surplus = existing.iter().filter(|has| !wanted.iter().any(|index| has.is(index))).collect_vec();
    if !(missing.is_empty() && surplus.is_empty()) {
        let changed = Diagnostic::new(format!("the indexes of {} differ from its config", target.label()))
            .hint("run with `--full-refresh`, or set `on_configuration_change` to `apply`");
        match job.node.config.str("on_configuration_change") {
            Some("fail") => return Err(changed.note("`on_configuration_change` is `fail`")),
            Some("continue") => {
                job.warn(changed.note("`on_configuration_change` is `continue`, so it was not refreshed"))?;
                return Ok(Outcome::success("skipped", None));
            }
            _ => {}
        }
    }
    let statement = format!("refresh materialized view {target}");
    job.record_statement(&statement)?;
    let drops = surplus.iter().map(|index| format!("drop index {}.{};", target.schema, index.name)).join("");
    job.swap()?.exclusively(target, || job.session.batch(&format!("{drops}{statement}")))?;
    if !missing.is_empty() {
        indexes::add(job, target, &missing)?;
    }
    Ok(Outcome::success("REFRESH MATERIALIZED VIEW", None))
}
