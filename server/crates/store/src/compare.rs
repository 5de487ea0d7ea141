//! Verdicts of comparisons, and what is needed to undo a repair.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_report::compare::{
    Comparison, DifferingRow, Repair, RowFilter, RowPage, Sample, VerdictSummary,
};
use tidemark_warehouse::{Relation, args, literal};

use crate::Store;

const VERDICTS_KEPT: i64 = 200;
const SAMPLES_KEPT: i64 = 5;

/// Completes a stored summary with what was not known when it was written.
const SUMMARY: &str = "summary || jsonb_build_object('id', id, 'outdated', not exists (
    select from pg_class where oid = table_oid))";

/// The columns of the table `$1`, as one text.
const LAYOUT: &str =
    "(select string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' order by attnum)
    from pg_attribute where attrelid = to_regclass($1) and attnum > 0 and not attisdropped)";

/// The two sets of rows that a repair keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RepairRows {
    Replaced,
    Written,
}

pub struct KeptRepair<K> {
    pub repair: Repair,
    pub key: K,
    /// Whether the table is still the one that was repaired, with the same columns.
    pub fits: bool,
}

impl Store {
    pub fn save_comparison(&self, table: &Relation, comparison: &Comparison, sample: &Sample) -> Result<()> {
        let summary = VerdictSummary {
            id: 0,
            unique_id: comparison.unique_id.clone(),
            name: comparison.name.clone(),
            compared_at: comparison.compared_at,
            verdict: comparison.verdict,
            scope: comparison.scope.clone(),
            equal: comparison.equal,
            drift: comparison.drift,
            pending: comparison.pending,
            outdated: false,
        };
        // The earlier rows are pruned before the new one is visible, hence one fewer is kept of them.
        let sql = "with earlier as (
                       select id, row_number() over (order by id desc) as age,
                              id = max(id) filter (where is_whole) over () as is_last_whole
                       from tidemark.comparisons where relation = $1),
                   forgotten as (
                       delete from tidemark.comparisons
                       where id in (select id from earlier where age >= $8 and is_last_whole is not true)),
                   thinned as (
                       delete from tidemark.comparison_rows where comparison_id in (
                           select id from earlier where age >= $9 and is_last_whole is not true)),
                   saved as (
                       insert into tidemark.comparisons
                           (relation, table_oid, is_whole, is_drift, summary, report, differing_rows)
                       values ($1, $1::regclass, $2, $3, $4, $5, $6) returning id)
                   insert into tidemark.comparison_rows
                   select id, position, differing_row
                   from saved, jsonb_array_elements($7) with ordinality as sample (differing_row, position)";
        let values = args![
            table.to_string(),
            comparison.scope.is_whole(),
            summary.needs_attention(),
            Json(&summary),
            Json(comparison),
            sample.total.cast_signed(),
            Json(&sample.rows),
            VERDICTS_KEPT,
            SAMPLES_KEPT,
        ];
        self.session().execute_with(sql, values).map(drop)
    }

    /// The verdict that stands for each table. It is the newest, except that a clean part of a table
    /// does not hide the drift that the last comparison of the whole found.
    pub fn latest_verdicts(&self, tables: &[Relation]) -> Result<Vec<VerdictSummary>> {
        let sql = format!(
            "select {SUMMARY} from unnest($1::text[]) as wanted, lateral (
                 select * from (
                     (select *, false as overrules from tidemark.comparisons
                      where relation = wanted order by id desc limit 1)
                     union all
                     (select *, is_drift and exists (select from pg_class where oid = table_oid)
                      from tidemark.comparisons where relation = wanted and is_whole order by id desc limit 1)
                 ) as candidates order by overrules desc, id desc limit 1) as standing"
        );
        let names: Vec<String> = tables.iter().map(ToString::to_string).collect();
        self.json_rows(&sql, args![names])
    }

    /// Newest first.
    pub fn verdicts(&self, table: &Relation) -> Result<Vec<VerdictSummary>> {
        let sql = format!("select {SUMMARY} from tidemark.comparisons where relation = $1 order by id desc");
        self.json_rows(&sql, args![table.to_string()])
    }

    pub fn comparison(&self, table: &Relation, id: i64) -> Result<Option<Comparison>> {
        let sql = "select report from tidemark.comparisons where relation = $1 and id = $2";
        Ok(self.json_rows(sql, args![table.to_string(), id])?.pop())
    }

    /// One page of a comparison's kept rows, `size` rows long.
    pub fn differing_rows(
        &self,
        table: &Relation,
        id: i64,
        filter: &RowFilter,
        size: usize,
    ) -> Result<RowPage> {
        let mut wanted = serde_json::json!({
            "class": filter.class,
            "pending": filter.pending,
            "day": filter.day,
            "differing": filter.column.map(|position| [position]),
        });
        if let Some(conditions) = wanted.as_object_mut() {
            conditions.retain(|_, value| !value.is_null());
        }
        let sql = "select differing_rows,
                       (select count(*) from tidemark.comparison_rows where comparison_id = id),
                       (select count(*) from tidemark.comparison_rows
                        where comparison_id = id and differing_row @> $3),
                       to_jsonb(array(select differing_row from tidemark.comparison_rows
                                      where comparison_id = id and differing_row @> $3
                                      order by position limit $4 offset $5))
                   from tidemark.comparisons where relation = $1 and id = $2";
        let [limit, offset] =
            [size, filter.page.saturating_mul(size)].map(|count| i64::try_from(count).unwrap_or(i64::MAX));
        let found: Option<(i64, i64, i64, Json<Vec<DifferingRow>>)> =
            self.session().fetch_optional(sql, args![table.to_string(), id, wanted, limit, offset])?;
        Ok(found.map_or_else(RowPage::default, |(total, kept, matching, Json(rows))| RowPage {
            rows,
            matching: matching.unsigned_abs(),
            kept: kept.unsigned_abs(),
            total: total.unsigned_abs(),
        }))
    }

    /// Takes the place of the table's previous repair. `key` comes back from [`Self::last_repair`].
    pub fn begin_repair(&self, table: &Relation, repair: &Repair, key: &impl Serialize) -> Result<()> {
        self.forget_repair(table)?;
        let sql = format!("insert into tidemark.repairs values ($1, $1::regclass, {LAYOUT}, $2, $3)");
        self.session().execute_with(&sql, args![table.to_string(), Json(key), Json(repair)]).map(drop)
    }

    /// Keeps the rows of `holder`, which has the columns of `table`.
    pub fn keep_repair_rows(&self, table: &Relation, rows: RepairRows, holder: &Relation) -> Result<()> {
        // Some hosts set `extra_float_digits` so low that the text of a float is not exact.
        let sql = format!(
            "select set_config('tidemark.float_digits', current_setting('extra_float_digits'), true);
             set local extra_float_digits = 1;
             insert into tidemark.repair_rows select {}, {}, (kept.*)::text from {holder} as kept;
             select set_config('extra_float_digits', current_setting('tidemark.float_digits'), true)",
            literal(&table.to_string()),
            rows == RepairRows::Written,
        );
        self.session().execute(&sql).map(drop)
    }

    /// A query for kept rows, with the columns of `table`.
    pub fn repair_rows_query(table: &Relation, rows: RepairRows) -> String {
        format!(
            "select (typed).* from (select record::{table} as typed from tidemark.repair_rows \
             where relation = {} and was_written = {} offset 0) as kept",
            literal(&table.to_string()),
            rows == RepairRows::Written,
        )
    }

    pub fn last_repair<K: DeserializeOwned + 'static>(
        &self,
        table: &Relation,
    ) -> Result<Option<KeptRepair<K>>> {
        let sql = format!(
            "select report, key, (table_oid = to_regclass($1) and layout = {LAYOUT}) is true
             from tidemark.repairs where relation = $1"
        );
        let found = self.session().fetch_optional(&sql, args![table.to_string()])?;
        Ok(found.map(|(Json(repair), Json(key), fits)| KeptRepair { repair, key, fits }))
    }

    pub fn forget_repair(&self, table: &Relation) -> Result<()> {
        let sql = "delete from tidemark.repairs where relation = $1";
        self.session().execute_with(sql, args![table.to_string()]).map(drop)
    }
}
