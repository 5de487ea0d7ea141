//! Writes only the rows that differ, each where it is stored.
//!
//! Most of a lookback window comes again unchanged. Writing such a row would log its page and leave a dead
//! row, and deleting a changed one to insert it elsewhere would touch two pages and every index.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_warehouse::dialect::Batch;
use tidemark_warehouse::{Column, Ident, Relation, args};

use super::columns::named;
use super::matching::{INCOMING, Matching, STORED};
use super::{FIRST_VERSION_WITH_MERGE, Loader};
use crate::model::column_named;

/// Whether nothing can tell how a table came by its rows.
const IS_UNWATCHED: &str = "
    select not (relhassubclass or relhastriggers or relhasrules or relrowsecurity)
           and not exists (select from pg_publication where not (pubinsert and pubupdate and pubdelete))
    from pg_class where oid = to_regclass($1)";

impl Loader<'_> {
    /// Returns the rows that the usual statement would have written, or `None` if that one must run.
    pub(super) fn write_in_place(
        &self,
        batch: &Batch,
        columns: &[Column],
        names: &[Ident],
        matching: &Matching<'_>,
    ) -> Result<Option<u64>> {
        let (session, source) = (&self.job.session, &batch.relation);
        let updated = columns.iter().filter(|column| self.settings.updates(&column.name)).collect_vec();
        let incoming = session.columns(source)?;
        let is_alike = |column: &&Column| {
            named(&incoming, &column.name).is_some_and(|new| new.data_type == column.data_type)
        };
        if updated.is_empty()
            || !updated.iter().all(is_alike)
            || !self.layout.dialect().merges_freely()
            || session.server_version()? < FIRST_VERSION_WITH_MERGE
            || !session.fetch_one::<(bool,)>(IS_UNWATCHED, args![self.table.to_string()])?.0
        {
            return Ok(None);
        }
        let [old, new] = [STORED, INCOMING]
            .map(|side| updated.iter().map(|column| format!("{side}.{}", column.name)).join(", "));
        // Byte for byte: `=` takes 1.0 for 1.00, and some types have none.
        let differs = format!("not record_image_eq(row({old}), row({new}))");
        let write = || {
            if !self.can_merge(source, columns, matching)? {
                return Ok(None);
            }
            let written = self.merge(source, names, &matching.joins(), Some(&differs))?;
            Ok(Some(written.max(batch.rows)))
        };
        // Rows that swap the values of a unique column, say, can be deleted and inserted but not updated.
        Ok(session.attempt(write).unwrap_or_default())
    }

    /// A merge must still refuse a repeated key, even if one of its rows would be passed over.
    /// `delete+insert` is a merge if each new row also replaces the whole of at most one stored row.
    fn can_merge(&self, batch: &Relation, columns: &[Column], matching: &Matching<'_>) -> Result<bool> {
        let Self { job, settings, table, .. } = self;
        if settings.merges() {
            return self.has_unique_keys(&format!("{batch} as {INCOMING}"));
        }
        let key = settings.key.join(", ");
        // In order, each probe finds the pages of the last one still in the processor's cache.
        let pairs = format!(
            "(select {key} from {batch} order by {key}) as {INCOMING} left join {table} as {STORED} on {}",
            matching.joins()
        );
        Ok(settings.predicates.is_empty()
            && settings.key.iter().all(|part| column_named(part).is_some())
            && job.session.columns(table)?.len() == columns.len()
            && self.has_unique_keys(&pairs)?)
    }

    /// Hashes are the quickest to count, and where they differ the keys do.
    fn has_unique_keys(&self, rows: &str) -> Result<bool> {
        let key = self.settings.key.iter().map(|part| format!("{INCOMING}.{part}")).join(", ");
        let sql =
            format!("select count(distinct hash_record_extended(row({key}), 0)) = count(*) from {rows}");
        Ok(self.job.session.query(&sql)?.is_true(0, 0))
    }
}
