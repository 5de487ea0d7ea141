//! Which stored rows a batch replaces.
//!
//! NULL matches NULL. `is not distinct from` would rule out hash joins and indexes, so a part of the key
//! that is NULL somewhere in the batch is compared inside an array, and the others with a plain `=`.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Column, Relation, Session, literal, widen};

use super::Incremental;
use super::columns::named;
use crate::model::column_named;

/// dbt's names for the table and the batch, which predicates use.
pub(super) const STORED: &str = "DBT_INTERNAL_DEST";
pub(super) const INCOMING: &str = "DBT_INTERNAL_SOURCE";

pub(super) struct Matching<'a> {
    /// Each part of the key, and whether the batch has NULL in it.
    parts: Vec<(&'a str, bool)>,
    /// The model's predicates, and bounds that let PostgreSQL skip partitions.
    limits: Vec<String>,
    has_null_key: bool,
}

impl<'a> Matching<'a> {
    pub fn survey(
        session: &Session,
        settings: &'a Incremental,
        layout: &Layout,
        batch: &Relation,
        columns: &[Column],
    ) -> Result<Self> {
        let key = &settings.key;
        let is_null = key.iter().map(|part| format!("num_nulls({part}) = 1")).collect_vec();
        let is_bounded = |part: &&String| {
            let column = column_named(part).and_then(|name| named(columns, &name));
            layout.partitioning.is_some()
                && column.is_some_and(|column| widen::is_number_or_time(&column.data_type))
        };
        let bounded = key.iter().filter(is_bounded).collect_vec();
        let measures = is_null
            .iter()
            .chain([&is_null.join(" and ")])
            .map(|condition| format!("bool_or({condition})"))
            .chain(bounded.iter().map(|part| format!("min({part}), max({part}), count(*) = count({part})")))
            .join(", ");
        let found = session
            .query(&format!("select {measures} from {batch}"))
            .map_err(|e| e.note("in `unique_key`"))?;
        let mut limits = settings.predicates.iter().map(|predicate| format!("({predicate}\n)")).collect_vec();
        for (part, at) in bounded.iter().zip((key.len() + 1..).step_by(3)) {
            if let (Some(least), Some(most), true) =
                (found.text(0, at), found.text(0, at + 1), found.is_true(0, at + 2))
            {
                limits.push(format!("{STORED}.{part} between {} and {}", literal(least), literal(most)));
            }
        }
        let parts = key.iter().enumerate().map(|(at, part)| (part.as_str(), found.is_true(0, at))).collect();
        Ok(Self { parts, limits, has_null_key: found.is_true(0, key.len()) })
    }

    /// A condition on the table alone. Its key is unqualified, so its parts may be expressions.
    pub fn is_in(&self, batch: &Relation) -> String {
        let key = self.parts.iter().flat_map(|(part, has_null)| comparable(part, *has_null)).join(", ");
        self.limited([format!("({key}) in (select {key} from {batch} as {INCOMING})")])
    }

    /// A condition that joins the table and the batch.
    pub fn joins(&self) -> String {
        self.limited(self.parts.iter().flat_map(|(part, has_null)| {
            let [stored, incoming] =
                [STORED, INCOMING].map(|side| comparable(&format!("{side}.{part}"), *has_null));
            stored.into_iter().zip(incoming).map(|(stored, incoming)| format!("{stored} = {incoming}"))
        }))
    }

    fn limited(&self, conditions: impl IntoIterator<Item = String>) -> String {
        conditions.into_iter().chain(self.limits.iter().cloned()).join("\n  and ")
    }

    /// The condition that a stored row is one of the batch's, for a statement that `joins` or one that does not.
    pub fn matches(&self, batch: &Relation, joins: bool) -> String {
        if joins {
            format!("exists (select from {batch} as {INCOMING} where {})", self.joins())
        } else {
            self.is_in(batch)
        }
    }

    /// The parts of the key that are columns, and that have no NULL in the batch.
    pub fn filled_columns<'c>(&self, columns: &'c [Column]) -> Vec<&'c Column> {
        let filled = self.parts.iter().filter(|(_, has_null)| !has_null);
        filled.filter_map(|(part, _)| named(columns, &column_named(part)?)).collect()
    }

    pub fn can_use_index(&self) -> bool {
        self.parts.iter().all(|(_, has_null)| !has_null)
    }

    pub fn limit(&mut self, condition: String) {
        self.limits.push(condition);
    }

    /// A key that is wholly NULL says nothing about which row it is, so it may replace one at most.
    pub fn guard_null_key(&self, session: &Session, table: &Relation, matches: &str) -> Result<()> {
        if !self.has_null_key {
            return Ok(());
        }
        let key = self.parts.iter().map(|(part, _)| part).join(", ");
        let sql =
            format!("select count(*) from {table} as {STORED} where num_nonnulls({key}) = 0 and {matches}");
        match session.query(&sql)?.parse::<u64>(0, 0)? {
            0 | 1 => Ok(()),
            stored => Err(Diagnostic::new(format!(
                "a new row has NULL for its whole unique_key ({key}), and would replace {stored} stored rows"
            ))
            .hint("nothing was changed: give those rows a key, or leave them out of the model")),
        }
    }
}

/// Expressions that are all equal exactly when two values are equal or both NULL.
fn comparable(value: &str, has_null: bool) -> Vec<String> {
    // The second tells a NULL array from an empty one, which the first does not.
    if has_null {
        vec![format!("array[{value}]"), format!("num_nulls({value})")]
    } else {
        vec![value.to_owned()]
    }
}
