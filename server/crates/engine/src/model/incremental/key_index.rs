//! An index on a large table's key, so that a batch costs its own size and not the table's.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Column, Relation, args, widen};

use super::Incremental;
use super::columns::named;
use crate::Job;
use crate::model::column_named;
use crate::model::indexes::{self, Existing};

/// A smaller table is scanned about as fast as an index is read.
const LEAST_BYTES: i64 = 16 << 20;
/// For a larger share of the table, a scan is quicker and an index only slows the write.
const LEAST_TIMES_THE_BATCH: i64 = 10;

/// Adds the index where that is wise, and returns whether `batch` should be matched through one.
pub(super) fn ensure(
    job: &Job<'_>,
    settings: &Incremental,
    table: &Relation,
    batch: &Relation,
    layout: &Layout,
) -> Result<bool> {
    let session = &job.session;
    let Some(key) = settings.key.iter().map(|part| column_named(part)).collect::<Option<Vec<_>>>() else {
        return Ok(false);
    };
    if !layout.is_plain() {
        return Ok(false);
    }
    let sizes = "select pg_relation_size($1::text::regclass), pg_relation_size($2::text::regclass)";
    let (stored, incoming): (i64, i64) =
        session.fetch_one(sizes, args![table.to_string(), batch.to_string()])?;
    if stored < LEAST_BYTES || stored / LEAST_TIMES_THE_BATCH < incoming {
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
