//! Changes a table's columns under the views that use them.

use std::collections::HashSet;

use itertools::Itertools;
use tidemark_diagnostic::Result;

use super::dependents::{Stack, survey};
use super::{Swap, explain_dependents, retired};
use crate::{Column, Ident, Relation};

impl Swap<'_> {
    /// Runs `alter table <target> <actions>`. `columns` are those that it retypes or drops; the views
    /// that use them are made again.
    pub fn alter(&self, target: &Relation, columns: &[Ident], actions: &str) -> Result<()> {
        let statement = format!("alter table {target} {actions}");
        let Some(survey) = survey(self.session, target)?.filter(|_| !columns.is_empty()) else {
            return self.exclusively(target, || self.session.batch(&statement).map(drop));
        };
        let retired = retired::name_for(target);
        let altered = self.patiently(target, &survey.peers, || {
            self.session.batch(&format!("lock {target}"))?;
            let before = self.session.columns(target)?;
            let stack = Stack::save(self.session, target, &retired, Some(columns))?;
            let mut behind = HashSet::new();
            let change = |behind: &HashSet<_>| {
                self.session.batch(&statement)?;
                if behind.is_empty() { Ok(()) } else { self.show_old_shape(target, &retired, &before) }
            };
            self.restack(target, &stack, &mut behind, |_, _| true, change)?;
            self.report_behind(target, &stack, &behind);
            Ok(())
        });
        altered.map_err(|error| explain_dependents(error, target))
    }

    /// The retired copy of an altered table is a view of it with the columns that it had.
    fn show_old_shape(&self, target: &Relation, retired: &Relation, before: &[Column]) -> Result<()> {
        let after = self.session.columns(target)?;
        let as_before = |Column { name, data_type, .. }: &Column| {
            let value =
                if after.iter().any(|now| now.name == *name) { name.to_string() } else { "null".into() };
            format!("{value}::{data_type} as {name}")
        };
        let columns = before.iter().map(as_before).join(", ");
        self.session.batch(&format!("create view {retired} as select {columns} from {target}")).map(drop)
    }
}
