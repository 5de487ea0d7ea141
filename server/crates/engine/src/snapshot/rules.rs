//! When a source row makes a new version, as SQL over `source_data` and `snapshotted_data`.
//!
//! The aliases are dbt's, since a project's own strategy is written against them.

use tidemark_diagnostic::Result;
use tidemark_warehouse::{Column, Ident};

use super::reshape::Reshape;
use super::settings::Strategy;
use super::source::Source;
use super::table::{Table, any, differs};
use crate::model::column_named;

pub(super) const NEW: &str = "source_data";
pub(super) const OLD: &str = "snapshotted_data";
const NEW_TIME: &str = "source_data.tidemark_updated";
const OLD_TIME: &str = "snapshotted_data.tidemark_updated";

pub(super) struct Rules<'a> {
    table: &'a Table,
    /// The columns whose values decide.
    checked: Vec<Column>,
    /// As in dbt, a checked column that is new gives every key a version.
    checks_new_column: bool,
}

impl<'a> Rules<'a> {
    pub fn new(table: &'a Table, source: &Source, reshape: &Reshape) -> Result<Self> {
        let settings = &table.settings;
        let ignored = source.listed(&settings.ignored, "meta.tidemark.check_cols_except")?;
        let wanted = match &settings.strategy {
            Strategy::Check(listed) if !listed.is_empty() => source.listed(listed, "check_cols")?,
            _ => source.columns.iter().map(|column| column.name.clone()).collect(),
        };
        let keys = settings.key_names();
        let decides = |name: &Ident| wanted.contains(name) && !ignored.contains(name) && !keys.contains(name);
        let checked: Vec<Column> =
            table.columns.iter().filter(|column| decides(&column.name)).cloned().collect();
        let checks_new_column = checked.iter().any(|column| reshape.adds(&column.name));
        Ok(Self { table, checked, checks_new_column })
    }

    /// Adds `updated_at`, in the type of the table's times, to a `select *`.
    pub fn time_column(&self) -> String {
        let value = self.table.settings.updated_at.as_deref().unwrap_or("null");
        format!(", ({value}\n)::{} as tidemark_updated", self.table.clock.data_type)
    }

    fn has_usable_time(&self) -> String {
        self.table.clock.is_usable(NEW_TIME)
    }

    pub fn has_unusable_time(&self) -> String {
        match self.table.settings.updated_at {
            Some(_) => format!("not {}", self.has_usable_time()),
            None => "false".into(),
        }
    }

    fn time_stood_still(&self) -> String {
        format!("(({NEW_TIME} = {OLD_TIME}) is true and {})", self.has_usable_time())
    }

    fn started(&self) -> String {
        format!("{OLD}.{}", self.table.settings.meta.valid_from)
    }

    fn values_differ(&self) -> String {
        let settings = &self.table.settings;
        let added_later = self.table.columns.iter().skip_while(|column| column.name != settings.meta.id);
        let is_unfilled = |column: &Column| {
            settings.strategy == Strategy::Timestamp
                && added_later.clone().any(|late| late.name == column.name)
        };
        any(self.checked.iter().map(|column| match differs(column, NEW, OLD) {
            // A version from before the column existed has not changed just because it lacks a value.
            test if is_unfilled(column) => {
                format!("({test} and not ({OLD}.{} is null and {}))", column.name, self.time_stood_still())
            }
            test => test,
        }))
    }

    /// Leaves out the columns that `updated_at` is made of.
    fn other_values_differ(&self) -> String {
        let written = self.table.settings.updated_at.as_deref().unwrap_or_default();
        let words = written.split(|c: char| !c.is_alphanumeric() && c != '_').chain([written]);
        let used: Vec<Ident> = words.filter_map(column_named).collect();
        any(self
            .checked
            .iter()
            .filter(|column| !used.contains(&column.name))
            .map(|column| differs(column, NEW, OLD)))
    }

    /// True for every pair that [`Self::is_changed`], and quick to test.
    pub fn may_differ(&self) -> String {
        match self.table.settings.strategy {
            Strategy::Timestamp => {
                format!("({} or {NEW_TIME} is distinct from {OLD_TIME})", self.values_differ())
            }
            _ => self.is_changed(),
        }
    }

    /// For a source row and the open version of its key.
    pub fn is_changed(&self) -> String {
        match &self.table.settings.strategy {
            Strategy::Check(_) if self.checks_new_column => "true".into(),
            Strategy::Check(_) => self.values_differ(),
            Strategy::Custom { row_changed, .. } => format!("({row_changed}\n) is true"),
            // The second branch is dbt's rule. The last three serve versions stamped with a run time,
            // whose start says nothing about the `updated_at` that they were recorded with.
            Strategy::Timestamp => format!(
                "case when not {usable} or not {dated} then {differ}
                      when {NEW_TIME} > {started} then {may_differ}
                      when {OLD_TIME} is null then {others_differ}
                      when {OLD_TIME} > {started} then {differ}
                      else {NEW_TIME} > {OLD_TIME} end",
                usable = self.has_usable_time(),
                dated = self.table.clock.is_usable(&self.started()),
                started = self.started(),
                differ = self.values_differ(),
                may_differ = self.may_differ(),
                others_differ = self.other_values_differ(),
            ),
        }
    }

    /// For a pair that may differ: whether it certainly makes no version.
    pub fn is_passed_over(&self) -> String {
        match self.table.settings.strategy {
            Strategy::Timestamp => {
                format!("({} and {OLD_TIME} = {})", self.time_stood_still(), self.started())
            }
            _ => "false".into(),
        }
    }

    pub fn changed_silently(&self) -> String {
        match self.table.settings.strategy {
            Strategy::Custom { .. } => "false".into(),
            _ => format!("({} and {})", self.time_stood_still(), self.may_differ()),
        }
    }

    pub fn went_backwards(&self) -> String {
        format!("({NEW_TIME} < {OLD_TIME} and {OLD_TIME} <= {})", self.started())
    }

    pub fn was_only_touched(&self) -> String {
        match self.table.settings.strategy {
            Strategy::Timestamp => {
                format!("({NEW_TIME} > {OLD_TIME} and not {})", self.other_values_differ())
            }
            _ => "false".into(),
        }
    }

    /// Whether the row's own `updated_at` can start its version without overlapping an earlier one.
    pub fn is_self_dated(&self) -> String {
        format!(
            "({} and ({NEW_TIME} <= {OLD}.tidemark_last_start or {NEW_TIME} < {OLD}.tidemark_last_end) is not true)",
            self.has_usable_time()
        )
    }

    /// When the old version ends and the new one starts.
    pub fn stamp(&self) -> String {
        let clock = &self.table.clock;
        let after_last = clock.just_after(&format!("{OLD}.tidemark_last_start"));
        format!(
            "(case when {} then {NEW_TIME} else greatest({}, {after_last}, {OLD}.tidemark_last_end) end)::{}",
            self.is_self_dated(),
            clock.now,
            clock.data_type
        )
    }
}
