//! The `incremental` materialization.

mod columns;
mod in_place;
mod key_index;
mod locate;
mod matching;
mod settings;
mod strategies;

use itertools::Itertools;
use md5::{Digest, Md5};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::run::Level;
use tidemark_warehouse::dialect::{Batch, Layout};
use tidemark_warehouse::{Column, Relation, RelationKind, widen};

use self::columns::{Reconciliation, named};
pub(crate) use self::settings::{Incremental, OnSchemaChange, Strategy, key_parts};
use super::audit::Audit;
use super::contract::Contract;
use super::{column_named, overrides, run_sql_header, table};
use crate::{Job, Outcome, Stages};

const FIRST_VERSION_WITH_MERGE: u32 = 150_000;

pub(super) fn run(job: &Job<'_>, settings: &Incremental) -> Result<Outcome> {
    let (wanted, audit) = (job.layout()?, Audit::of(job)?);
    check(job, settings, &wanted)?;
    audit.write(Stages::default(), || {
        let sql = job.compile()?;
        run_sql_header(job)?;
        if !continues(job)? {
            let rows = table::replace(job, &wanted, &audit, &sql, |_| Ok(0))?;
            note_full_build(job, &sql);
            return Ok(table::created(rows));
        }
        let mut loader = Loader::new(job, settings, job.relation(), stored_layout(job, &wanted)?);
        let rows = loader.load(&sql)?;
        loader.finish();
        Ok(loaded(settings, rows))
    })
}

/// Whether this run adds to a table that is already there.
pub(super) fn continues(job: &Job<'_>) -> Result<bool> {
    Ok(!job.full_refresh() && job.session.kind_of(&job.relation())?.is_some_and(RelationKind::is_table))
}

pub(super) fn loaded(settings: &Incremental, rows: u64) -> Outcome {
    let verb = if settings.merges() { "MERGE" } else { "INSERT 0" };
    Outcome::success(format!("{verb} {rows}"), Some(rows))
}

pub(super) fn note_full_build(job: &Job<'_>, sql: &str) {
    if let Some(store) = job.note_built() {
        store.note_full_build(&job.relation(), &job.node.checksum, &hex::encode(Md5::digest(sql)));
    }
}

/// Refuses, before a first build too, what a later run could not do.
pub(super) fn check(job: &Job<'_>, settings: &Incremental, layout: &Layout) -> Result<()> {
    if let Strategy::Custom(name) = &settings.strategy {
        let macro_name = format!("get_incremental_{name}_sql");
        if !job.project().macros().iter().any(|found| found.name == macro_name && &*found.package != "dbt") {
            return Err(Diagnostic::new(format!("PostgreSQL has no incremental strategy `{name}`"))
                .hint(format!(
                    "use append, delete+insert, merge or microbatch, or define the macro `{macro_name}`"
                ))
                .suggest(name, ["append", "delete+insert", "merge", "microbatch"]));
        }
    }
    if !settings.merges() {
        return Ok(());
    }
    let version = job.session.server_version()?;
    if version < FIRST_VERSION_WITH_MERGE {
        let message = format!("this strategy needs MERGE, which PostgreSQL {} lacks", version / 10_000);
        return Err(Diagnostic::new(message).hint("use `delete+insert`, or upgrade to PostgreSQL 15"));
    }
    match layout.dialect().join_column() {
        Some(column)
            if !settings.key.is_empty()
                && !settings.key.iter().any(|part| column_named(part).as_ref() == Some(column)) =>
        {
            Err(Diagnostic::new(format!(
                "a merge needs the distribution column {column} in its `unique_key`"
            ))
            .hint("add it to the key, distribute by a column of the key, or use `delete+insert`"))
        }
        _ => Ok(()),
    }
}

/// A table keeps the layout it was built with until it is built again.
pub(super) fn stored_layout(job: &Job<'_>, wanted: &Layout) -> Result<Layout> {
    let target = job.relation();
    let mut stored = Layout::of(&job.session, &target)?;
    if let (Some(stored), Some(wanted)) = (&mut stored.partitioning, &wanted.partitioning)
        && stored.period != wanted.period
        && job.session.partitions(&target)?.iter().all(|partition| partition.is_default)
    {
        stored.period = wanted.period;
    }
    if !wanted.is_plain() && stored.describe() != wanted.describe() {
        let message =
            format!("{} takes the layout in its `meta` at its next `--full-refresh`", target.label());
        job.log(Level::Warn, &message);
    }
    Ok(stored)
}

/// Writes batches to one table, through one staging table.
pub(super) struct Loader<'a> {
    job: &'a Job<'a>,
    settings: &'a Incremental,
    table: Relation,
    layout: Layout,
    /// The staging table, while the next batch can use it too.
    staged: Option<Batch>,
}

impl<'a> Loader<'a> {
    pub fn new(job: &'a Job<'a>, settings: &'a Incremental, table: Relation, layout: Layout) -> Self {
        Self { job, settings, table, layout, staged: None }
    }

    /// Returns the number of rows written.
    pub fn load(&mut self, sql: &str) -> Result<u64> {
        let (job, session) = (self.job, &self.job.session);
        let contract = Contract::of(job)?;
        contract.as_ref().map_or(Ok(()), |contract| contract.check(sql))?;
        let batch = match self.staged.take() {
            Some(batch) => batch.refill(session, sql)?,
            None => self.layout.stage(session, &self.table, sql, &[])?,
        };
        let selected = session.columns(&batch.relation)?;
        let declared = contract.map(|contract| session.describe(&contract.shape())).transpose()?;
        let columns = Reconciliation {
            job,
            mode: self.settings.on_schema_change,
            table: &self.table,
            batch: &batch.relation,
            incoming: declared.as_ref().unwrap_or(&selected),
            is_declared: declared.is_some(),
        }
        .apply()?;
        let is_converted = self.convert(&batch.relation, &selected, &columns)?;
        self.layout.add_partitions(session, &self.table, &batch.relation)?;
        let rows = match self.macro_name() {
            Some(name) => self.write_by_macro(&name, &batch.relation, &columns)?,
            None => self.write(&batch, &columns)?,
        };
        // The next batch's values might not fit the converted columns.
        if is_converted {
            batch.discard(session);
        } else {
            self.staged = Some(batch);
        }
        Ok(rows)
    }

    pub fn finish(self) {
        if let Some(batch) = self.staged {
            batch.discard(&self.job.session);
        }
    }

    /// Gives the batch the table's types where an insert or a join would not convert them faithfully.
    fn convert(&self, batch: &Relation, selected: &[Column], stored: &[Column]) -> Result<bool> {
        let key = self.settings.key.iter().filter_map(|part| column_named(part)).collect_vec();
        let action = |column: &Column| {
            let to = &named(stored, &column.name)?.data_type;
            if *to == column.data_type {
                None
            } else if widen::is_assignable(&column.data_type, to) {
                // Without `using`, a string that is too long is an error instead of being cut.
                key.contains(&column.name).then(|| format!("alter column {} type {to}", column.name))
            } else {
                Some(widen::retype_action(column, to))
            }
        };
        let actions = selected.iter().filter_map(action).join(", ");
        if !actions.is_empty() {
            self.job.session.batch(&format!("alter table {batch} {actions}"))?;
        }
        Ok(!actions.is_empty())
    }

    /// The macro that gives the statement, when it is the project's own or relies on one that is.
    fn macro_name(&self) -> Option<String> {
        let (name, helpers): (&str, &[&str]) = match &self.settings.strategy {
            Strategy::Custom(name) => return Some(format!("get_incremental_{name}_sql")),
            Strategy::Append => ("append", &["get_insert_into_sql"]),
            Strategy::DeleteInsert => ("delete_insert", &["get_delete_insert_merge_sql"]),
            Strategy::Merge => ("merge", &["get_merge_sql", "get_merge_update_columns"]),
            Strategy::Microbatch => ("microbatch", &["get_incremental_merge_sql", "get_merge_sql"]),
        };
        let default = "get_incremental_default_sql";
        if self.job.node.config.get("incremental_strategy").is_none()
            && overrides::is_overridden(self.job, &[default])
        {
            return Some(default.into());
        }
        let name = format!("get_incremental_{name}_sql");
        (overrides::is_overridden(self.job, &[&name]) || overrides::is_overridden(self.job, helpers))
            .then_some(name)
    }
}
