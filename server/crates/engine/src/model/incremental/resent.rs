//! Rows that a batch brings again just as they are stored, as most of a lookback window's are.
//!
//! Writing one would change nothing, but would log its page and leave a dead row behind.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_warehouse::dialect::Batch;
use tidemark_warehouse::{Column, Relation, Session};

use super::columns::named;
use super::matching::{INCOMING, STORED};

/// How to tell a batch's resent rows.
pub(super) struct Resent {
    same_key: String,
    same_row: String,
}

impl Resent {
    /// `None` unless `key` tells the batch's rows apart, and they have the very columns of the table.
    pub fn of(session: &Session, table: &Relation, batch: &Batch, key: &[&Column]) -> Result<Option<Self>> {
        let (stored, incoming) = (session.columns(table)?, session.columns(&batch.relation)?);
        let is_alike = |column: &Column| {
            named(&incoming, &column.name).is_some_and(|new| new.data_type == column.data_type)
        };
        let key = key.iter().map(|column| &column.name).collect_vec();
        // Hashes are the quickest to count, and where they differ the keys do.
        let is_unique = format!(
            "select count(distinct hash_record_extended(row({}), 0)) = count(*) from {}",
            key.iter().join(", "),
            batch.relation
        );
        if !stored.iter().all(is_alike) || !session.query(&is_unique)?.is_true(0, 0) {
            return Ok(None);
        }
        let [old, new] = [STORED, INCOMING]
            .map(|side| stored.iter().map(|column| format!("{side}.{}", column.name)).join(", "));
        Ok(Some(Self {
            same_key: key.iter().map(|name| format!("{STORED}.{name} = {INCOMING}.{name}")).join(" and "),
            // Byte for byte: `=` takes 1.0 for 1.00, and some types have none.
            same_row: format!("record_image_eq(row({old}), row({new}))"),
        }))
    }

    /// A query for the `place` of each of the `found` rows, and for that of its `twin` in the batch, if any.
    /// Rows that share a key have none, since the write treats them all alike.
    pub fn pairs(&self, found: &str, batch: &Relation) -> String {
        let Self { same_key, same_row } = self;
        format!(
            "select place, case when is_same and count(*) over (partition by line) = 1 then line end as twin
             from (select {STORED}.tidemark_place as place, {INCOMING}.ctid as line, {same_row} as is_same
                   from ({found}) as {STORED} left join {batch} as {INCOMING} on {same_key} offset 0) as paired"
        )
    }
}
