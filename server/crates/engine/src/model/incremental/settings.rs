//! An incremental model's config, checked.

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Node;
use tidemark_warehouse::Ident;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    Append,
    DeleteInsert,
    Merge,
    /// A merge for each period.
    Microbatch,
    /// Whatever the macro `get_incremental_<name>_sql` returns.
    Custom(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnSchemaChange {
    Ignore,
    Fail,
    AppendNewColumns,
    SyncAllColumns,
}

#[derive(Clone, Debug)]
pub(crate) struct Incremental {
    pub strategy: Strategy,
    /// Columns or expressions, as SQL.
    pub key: Vec<String>,
    /// Conditions on the stored rows, `DBT_INTERNAL_DEST`, that may match.
    pub predicates: Vec<String>,
    pub on_schema_change: OnSchemaChange,
    update_columns: Vec<Ident>,
    exclude_columns: Vec<Ident>,
}

impl Incremental {
    pub fn of(node: &Node) -> Self {
        let (config, key) = (&node.config, key_parts(node));
        let strategy = match config.str("incremental_strategy").unwrap_or("default") {
            "default" | "" if key.is_empty() => Strategy::Append,
            "default" | "" | "delete+insert" => Strategy::DeleteInsert,
            "append" => Strategy::Append,
            "merge" => Strategy::Merge,
            "microbatch" => Strategy::Microbatch,
            other => Strategy::Custom(other.replace('+', "_")),
        };
        let on_schema_change = match config.str("on_schema_change").unwrap_or("ignore") {
            "fail" => OnSchemaChange::Fail,
            "append_new_columns" => OnSchemaChange::AppendNewColumns,
            "sync_all_columns" => OnSchemaChange::SyncAllColumns,
            _ => OnSchemaChange::Ignore,
        };
        let predicates = ["predicates", "incremental_predicates"].map(|name| config.strings(name));
        let predicates = predicates.into_iter().find(|list| !list.is_empty()).unwrap_or_default();
        let columns = |name| config.strings(name).into_iter().map(Ident::from_sql).collect();
        Self {
            strategy,
            key,
            predicates: predicates.into_iter().map(str::to_owned).collect(),
            on_schema_change,
            update_columns: columns("merge_update_columns"),
            exclude_columns: columns("merge_exclude_columns"),
        }
    }

    pub fn merges(&self) -> bool {
        matches!(self.strategy, Strategy::Merge | Strategy::Microbatch)
    }

    /// Whether a stored row that matches gets the batch's value for `column`.
    pub fn updates(&self, column: &Ident) -> bool {
        let is_excluded =
            self.exclude_columns.iter().any(|name| name.as_str().eq_ignore_ascii_case(column.as_str()));
        !self.merges()
            || (!is_excluded && (self.update_columns.is_empty() || self.update_columns.contains(column)))
    }

    /// Checks the lists of columns to update against the `columns` being merged.
    pub(super) fn check_merge_columns(&self, columns: &[Ident]) -> Result<()> {
        if !self.update_columns.is_empty() && !self.exclude_columns.is_empty() {
            return Err(Diagnostic::new("`merge_update_columns` and `merge_exclude_columns` are both set")
                .hint("keep one of them"));
        }
        match self.update_columns.iter().find(|name| !columns.contains(name)) {
            Some(name) => {
                Err(Diagnostic::new(format!("`merge_update_columns` names {name}, which is not a column"))
                    .suggest(name.as_str(), columns.iter().map(Ident::as_str)))
            }
            None => Ok(()),
        }
    }
}

/// The parts of `unique_key`, where one string may list several with commas.
pub(crate) fn key_parts(node: &Node) -> Vec<String> {
    node.config.unique_key().into_iter().flat_map(split_list).collect()
}

fn split_list(list: &str) -> Vec<String> {
    let (mut depth, mut quote) = (0_i32, None);
    let is_separator = |c: char| {
        match (c, quote) {
            (_, Some(open)) => quote = quote.filter(|_| c != open),
            ('\'' | '"', None) => quote = Some(c),
            ('(' | '[', None) => depth += 1,
            (')' | ']', None) => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && quote.is_none()
    };
    list.split(is_separator).map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_a_key_only_at_its_outer_commas() {
        assert_eq!(super::split_list(r#"a, coalesce(b, ','), "c,d""#), ["a", "coalesce(b, ',')", r#""c,d""#]);
    }
}
