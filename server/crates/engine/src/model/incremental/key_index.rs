//! An index on a large table's key, so that a batch costs its own size and not the table's.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Column, Relation, args, widen};

use super::columns::named;
use super::{Incremental, Strategy};
use crate::Job;
use crate::model::column_named;
use crate::model::indexes::{self, Existing};

/// A smaller table is scanned about as fast as an index is read.
const LEAST_BYTES: i64 = 16 << 20;

/// Adds the index where that is wise, and returns whether the table is a large one with its key indexed.
pub(super) fn ensure(
    job: &Job<'_>,
    settings: &Incremental,
    table: &Relation,
    layout: &Layout,
) -> Result<bool> {
    let session = &job.session;
    let Some(key) = settings.key.iter().map(|part| column_named(part)).collect::<Option<Vec<_>>>() else {
        return Ok(false);
    };
    let replaces_rows = settings.merges() || settings.strategy == Strategy::DeleteInsert;
    if key.is_empty() || !replaces_rows || !layout.is_plain() {
        return Ok(false);
    }
    let size = "select coalesce(pg_relation_size(to_regclass($1)), 0)";
    if session.fetch_one::<(i64,)>(size, args![table.to_string()])?.0 < LEAST_BYTES {
        return Ok(false);
    }
    let finds_keys = |existing: &Existing| {
        matches!(existing.index.method.as_deref(), Some("btree" | "hash"))
            && key.iter().any(|part| existing.starts_with(part))
    };
    if Existing::on(session, table)?.iter().any(finds_keys) {
        return Ok(true);
    }
    let columns = session.columns(table)?;
    Ok(!manages_its_indexes(job)
        && key.iter().all(|part| named(&columns, part).is_some_and(sorts_quickly))
        && indexes::add_for_key(session, table, &key.iter().join(", ")))
}

/// Hooks often make or drop indexes, and a second one on the key would only slow each write.
fn manages_its_indexes(job: &Job<'_>) -> bool {
    let config = &job.node.config;
    config.get("indexes").is_some() || !config.pre_hooks().is_empty() || !config.post_hooks().is_empty()
}

/// Text can take several times as long to index as its table took to build.
fn sorts_quickly(column: &Column) -> bool {
    widen::is_number_or_time(&column.data_type) || column.data_type == "uuid"
}
