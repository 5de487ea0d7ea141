//! SQL for a snapshot's key.

use itertools::Itertools;
use tidemark_warehouse::Ident;

use super::settings::{Key, Settings};

impl Settings {
    /// Adds the keys that are expressions to a `select *`, after which every key has a column.
    pub fn key_expressions(&self) -> String {
        let named = |key: &Key| Some(format!(", {} as {}", key.expression.as_ref()?, key.name));
        self.keys.iter().filter_map(named).collect()
    }

    pub fn key_names(&self) -> Vec<Ident> {
        self.keys.iter().map(|key| key.name.clone()).collect()
    }

    pub fn key_list(&self) -> String {
        self.keys.iter().map(|key| &key.name).join(", ")
    }

    pub fn keys_of(&self, alias: &str) -> String {
        self.keys.iter().map(|key| format!("{alias}.{}", key.name)).join(", ")
    }

    /// The key as people read and type it.
    pub fn key_label(&self, alias: &str) -> String {
        self.keys
            .iter()
            .map(|key| format!("coalesce({alias}.{}::text, 'NULL')", key.name))
            .join(" || ', ' || ")
    }

    /// Whether the key could share a `dbt_scd_id` with another: dbt hashes NULL as empty text, and joins
    /// the parts with a bar.
    pub fn key_is_ambiguous(&self) -> String {
        let part = |key: &Key| match self.keys.len() {
            1 => format!("{0} is null or {0}::text = ''", key.name),
            _ => format!("{0} is null or {0}::text = '' or strpos({0}::text, '|') > 0", key.name),
        };
        format!("({})", self.keys.iter().map(part).join(" or "))
    }
}

/// dbt's formula for `dbt_scd_id`.
pub(super) fn version_id(parts: impl IntoIterator<Item = String>) -> String {
    format!(
        "md5({})",
        parts.into_iter().map(|part| format!("coalesce(({part})::varchar, '')")).join(" || '|' || ")
    )
}

/// Equates keys so that NULL matches NULL.
pub(super) struct KeyMatch {
    /// Each part, and whether it may be NULL.
    parts: Vec<(Key, bool)>,
}

impl KeyMatch {
    /// Only a part that is never NULL can be matched through an index.
    pub fn new(keys: &[Key], may_be_null: impl Fn(usize) -> bool) -> Self {
        Self { parts: keys.iter().enumerate().map(|(at, key)| (key.clone(), may_be_null(at))).collect() }
    }

    pub fn meets_nulls(&self) -> bool {
        self.parts.iter().any(|(_, may_be_null)| *may_be_null)
    }

    pub fn between(&self, left: &str, right: &str) -> String {
        self.equate(|_, key| [left, right].map(|alias| format!("{alias}.{}", key.name)))
    }

    /// For a statement on the table itself: a `from` item called `matched`, with the columns of `rows`
    /// that `extra` lists, and the condition that joins it. Its names cannot shadow the table's.
    pub fn against_table(&self, rows: &str, extra: &str) -> (String, String) {
        let renamed = self
            .parts
            .iter()
            .enumerate()
            .map(|(at, (key, _))| format!("{} as tidemark_match_{at}", key.name));
        let item = format!("(select {}{extra} from {rows}) as matched", renamed.format(", "));
        (item, self.equate(|at, key| [key.sql(), format!("tidemark_match_{at}")]))
    }

    /// Arrays compare NULLs as equal and, unlike `is not distinct from`, can be hashed.
    fn equate(&self, sides: impl Fn(usize, &Key) -> [String; 2]) -> String {
        let part = |(at, (key, may_be_null)): (usize, &(Key, bool))| match sides(at, key) {
            [left, right] if *may_be_null => format!("array[{left}] = array[{right}]"),
            [left, right] => format!("{left} = {right}"),
        };
        self.parts.iter().enumerate().map(part).join(" and ")
    }
}
