//! The columns that a table must gain or widen to hold its source's rows.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_warehouse::widen::{cast, common_type};
use tidemark_warehouse::{Column, Ident};

use super::settings::{Deletes, Settings};
use crate::Job;

#[derive(Default)]
pub(super) struct Reshape {
    pub added: Vec<Column>,
    /// Each as it is, with its new type.
    pub widened: Vec<(Column, String)>,
    /// Whether one of `updated_at` and `dbt_valid_from` has a time zone and the other has none.
    pub zones_differ: bool,
}

impl Reshape {
    /// `wanted` is what a first run would create today.
    pub fn between(stored: &[Column], wanted: &[Column], settings: &Settings) -> Self {
        let mut reshape = Self::default();
        let meta = &settings.meta;
        let has_zone = |column: &Column| {
            column.data_type.starts_with("timestamp").then(|| column.data_type.ends_with("with time zone"))
        };
        for new in wanted {
            let Some(old) = stored.iter().find(|old| old.name == new.name) else {
                reshape.added.push(new.clone());
                continue;
            };
            let common = common_type(&old.data_type, &new.data_type);
            let widened = if !meta.contains(&new.name) {
                common.or_else(|| Some("text".into()))
            } else if settings.updated_at.is_none() || !meta.times().contains(&&new.name) {
                None
            } else if has_zone(old).zip(has_zone(new)).is_some_and(|(old, new)| old != new) {
                // Converting would move every stored moment by a zone that we could only guess.
                reshape.zones_differ |= new.name == meta.valid_from;
                None
            } else {
                common
            };
            reshape.widened.extend(widened.filter(|to| *to != old.data_type).map(|to| (old.clone(), to)));
        }
        reshape
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.widened.is_empty()
    }

    pub fn adds(&self, name: &Ident) -> bool {
        self.added.iter().any(|column| column.name == *name)
    }

    fn new_type<'a>(&'a self, column: &'a Column) -> &'a str {
        self.widened.iter().find(|(old, _)| old.name == column.name).map_or(&column.data_type, |(_, to)| to)
    }

    pub fn columns_after(&self, stored: &[Column]) -> Vec<Column> {
        let widen =
            |column: &Column| Column { data_type: self.new_type(column).to_owned(), ..column.clone() };
        stored.iter().map(widen).chain(self.added.iter().cloned()).collect()
    }

    /// `rows` as they will be, so that a preview need not alter the table and a run locks it late.
    pub fn rows_after(&self, stored: &[Column], rows: &str) -> String {
        if self.is_empty() {
            return rows.to_owned();
        }
        let kept = stored
            .iter()
            .map(|c| format!("{} as {}", cast(&c.name.to_string(), &c.data_type, self.new_type(c)), c.name));
        let added = self.added.iter().map(|column| format!("null::{} as {}", column.data_type, column.name));
        format!("(select {} from {rows} as stored)", kept.chain(added).join(", "))
    }

    pub fn describe(&self) -> Vec<String> {
        let added =
            self.added.iter().map(|new| format!("column {} added as {}", new.name.as_str(), new.data_type));
        let widened = (self.widened.iter())
            .map(|(old, to)| format!("column {} widened from {} to {to}", old.name.as_str(), old.data_type));
        added.chain(widened).collect()
    }

    pub fn apply(&self, job: &Job<'_>, settings: &Settings) -> Result<()> {
        let (swap, relation) = (job.swap()?, job.relation());
        swap.retype(&relation, &self.widened.iter().map(|(old, to)| (old, to.clone())).collect_vec())?;
        let flag = &settings.meta.is_deleted;
        let is_flag = |name: &Ident| name == flag && settings.deletes == Deletes::NewRecord;
        let addition = |Column { name, data_type, .. }: &Column| {
            // A default fills the versions that exist without rewriting them.
            format!("add column {name} {data_type}{}", if is_flag(name) { " default 'False'" } else { "" })
        };
        if !self.added.is_empty() {
            swap.alter(&relation, &[], &self.added.iter().map(addition).join(", "))?;
        }
        if self.added.iter().any(|column| is_flag(&column.name)) {
            swap.alter(&relation, &[], &format!("alter column {flag} drop default"))?;
        }
        Ok(())
    }
}
