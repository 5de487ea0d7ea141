//! The `table` materialization, which is also an incremental model's full build.

use tidemark_diagnostic::Result;
use tidemark_warehouse::Relation;
use tidemark_warehouse::dialect::Layout;

use super::audit::Audit;
use super::contract::Contract;
use super::{indexes, overrides, refill, run_sql_header};
use crate::{Job, Outcome};

const CREATING_MACROS: [&str; 2] = ["create_table_as", "get_create_table_as_sql"];

pub(super) fn build(job: &Job<'_>, layout: &Layout, audit: &Audit<'_>) -> Result<Outcome> {
    let (sql, config) = (job.compile()?, &job.node.config);
    job.spare_snapshot()?;
    run_sql_header(job)?;
    let is_plain = *layout == Layout::default()
        && config.indexes().is_ok_and(|indexes| indexes.is_empty())
        && !config.contract().enforced
        && !overrides::is_overridden(job, &CREATING_MACROS);
    if is_plain && let Some(rows) = refill::attempt(job, &sql)? {
        record(job, &sql)?;
        return Ok(created(rows));
    }
    replace(job, layout, audit, &sql, |_| Ok(0)).map(created)
}

/// Builds a new table from `sql`, lets `more` add rows to it, audits it and swaps it in.
pub(super) fn replace(
    job: &Job<'_>,
    layout: &Layout,
    audit: &Audit<'_>,
    sql: &str,
    more: impl FnOnce(&Relation) -> Result<u64>,
) -> Result<u64> {
    job.spare_snapshot()?;
    record(job, sql)?;
    let target = job.relation();
    let is_overridden = layout.is_plain() && overrides::is_overridden(job, &CREATING_MACROS);
    let contract = Contract::of(job)?.filter(|_| !is_overridden);
    let rows = job.swap()?.replace(&target, |name| {
        let rows = match &contract {
            _ if is_overridden => {
                overrides::create(job, "get_create_table_as_sql(false, relation, sql)", name, sql)?
            }
            Some(contract) => contract.create(layout, name, sql)?,
            None => layout.create_as(&job.session, name, sql)?,
        };
        indexes::create(job, name)?;
        let rows = rows + more(name)?;
        audit.check_staged(name)?;
        Ok(rows)
    })?;
    contract.map_or(Ok(()), |contract| contract.name_constraints()).map(|()| rows)
}

fn record(job: &Job<'_>, sql: &str) -> Result<()> {
    job.record_statement(&format!("create table {} as (\n{sql}\n)", job.relation()))
}

pub(super) fn created(rows: u64) -> Outcome {
    Outcome::success(format!("SELECT {rows}"), Some(rows))
}
