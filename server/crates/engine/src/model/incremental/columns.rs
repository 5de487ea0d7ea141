//! Brings a table's columns in line with a batch's, without rounding a value on either side.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::run::Level;
use tidemark_warehouse::{Column, Ident, Relation, widen};

use super::OnSchemaChange;
use crate::Job;

pub(super) struct Reconciliation<'a> {
    pub job: &'a Job<'a>,
    pub mode: OnSchemaChange,
    pub table: &'a Relation,
    pub batch: &'a Relation,
    /// The batch's columns or, under a contract, the declared ones.
    pub incoming: &'a [Column],
    pub is_declared: bool,
}

impl Reconciliation<'_> {
    /// Alters the table, and returns the columns to write, as the table now has them.
    pub fn apply(&self) -> Result<Vec<Column>> {
        let Self { job, mode, table, incoming, .. } = *self;
        let mut stored = job.session.columns(table)?;
        let mut added = incoming.iter().filter(|column| named(&stored, &column.name).is_none()).collect_vec();
        let mut gone = stored.iter().filter(|column| named(incoming, &column.name).is_none()).collect_vec();
        let shared = stored.iter().filter_map(|old| Some((old, named(incoming, &old.name)?)));
        let differing = shared.filter(|(old, new)| old.data_type != new.data_type).collect_vec();
        self.check(&added, &gone, &differing)?;
        match mode {
            OnSchemaChange::Ignore | OnSchemaChange::Fail => added.clear(),
            OnSchemaChange::AppendNewColumns => gone.clear(),
            OnSchemaChange::SyncAllColumns => {}
        }
        let mut actions =
            added.iter().map(|new| format!("add column {} {}", new.name, new.data_type)).collect_vec();
        actions.extend(gone.iter().map(|old| format!("drop column {}", old.name)));
        let mut touched = gone.iter().map(|old| old.name.clone()).collect_vec();
        for (old, new) in differing {
            let wanted = self.type_for(old, new)?;
            if wanted != old.data_type {
                actions.push(widen::retype_action(old, &wanted));
                touched.push(old.name.clone());
            }
        }
        if !actions.is_empty() {
            let actions = actions.join(", ");
            job.log(Level::Info, &format!("altering {}: {actions}", job.relation().label()));
            job.swap()?.alter(table, &touched, &actions)?;
            stored = job.session.columns(table)?;
        }
        stored.retain(|column| named(incoming, &column.name).is_some());
        Ok(stored)
    }

    fn check(&self, added: &[&Column], gone: &[&Column], differing: &[(&Column, &Column)]) -> Result<()> {
        // As in dbt, neither a string's length nor a time's precision is a change of type.
        let is_retyped = |(old, new): &&(&Column, &Column)| {
            let are_strings = widen::is_text(&old.data_type) && widen::is_text(&new.data_type);
            !are_strings && (old.type_oid != new.type_oid || old.data_type.starts_with("numeric"))
        };
        let retyped = differing.iter().filter(is_retyped).collect_vec();
        let reason = match self.mode {
            OnSchemaChange::Ignore if !gone.is_empty() => "the model no longer has every column of its table",
            OnSchemaChange::Fail if !(added.is_empty() && gone.is_empty() && retyped.is_empty()) => {
                "the model and its table are out of sync, and `on_schema_change` is `fail`"
            }
            _ => return Ok(()),
        };
        let notes = gone
            .iter()
            .map(|column| format!("{} is in the table but not in the model", column.name))
            .chain(added.iter().map(|column| format!("{} is in the model but not in the table", column.name)))
            .chain(retyped.iter().map(|(old, new)| {
                format!("{} is {} in the table but {} in the model", old.name, old.data_type, new.data_type)
            }));
        let error = Diagnostic::new(reason).hint(
            "run with `--full-refresh`, or set `on_schema_change` to `append_new_columns` or `sync_all_columns`",
        );
        Err(notes.fold(error, Diagnostic::note))
    }

    /// A change of type rewrites the table, so outside `sync_all_columns` it is made only for a value that
    /// needs it. Strings are lengthened in any case, which costs nothing.
    fn type_for(&self, old: &Column, new: &Column) -> Result<String> {
        let session = &self.job.session;
        let (stored, incoming) = (&old.data_type, &new.data_type);
        let common = widen::common_type(stored, incoming);
        let are_strings = widen::is_text(stored) && widen::is_text(incoming);
        let follows = self.mode == OnSchemaChange::SyncAllColumns && !are_strings;
        if follows && (common.as_ref() == Some(incoming) || session.values_fit(self.table, old, incoming)?) {
            return Ok(incoming.clone());
        }
        let is_decided = are_strings || follows || self.is_declared;
        match common {
            Some(common) if is_decided || common == *stored => Ok(common),
            _ if !self.is_declared && session.values_fit(self.batch, new, stored)? => Ok(stored.clone()),
            Some(common) => Ok(common),
            None if widen::is_text(stored) => Ok("text".into()),
            None => Err(Diagnostic::new(format!(
                "{} is {stored} in the table but {incoming} in the model, and neither type holds all the values",
                old.name
            ))
            .hint(format!("cast it to {stored} in the model, or rebuild the table with `--full-refresh`"))),
        }
    }
}

pub(super) fn named<'a>(columns: &'a [Column], name: &Ident) -> Option<&'a Column> {
    columns.iter().find(|column| column.name == *name)
}
