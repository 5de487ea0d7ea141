//! The table as it was at one moment, and what changed between two.

use std::io::Write;

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::grid::Grid;
use tidemark_report::snapshot::{AsOf, Changes, Slice};
use tidemark_sheet::SpreadsheetWriter;
use tidemark_warehouse::{Isolation, Session};

use super::rows::{self, cells};
use super::table::{Table, any, differs};
use crate::Job;

const EXPORT_BATCH_ROWS: usize = 5000;

pub fn as_of(job: &Job<'_>, moment: &str, page: u32) -> Result<AsOf> {
    let table = Table::require(job)?;
    let valid = is_valid_at(&table, moment)?;
    let rows = table.session.query(&format!("{} {}", rows_where(&table, &valid), rows::page(page)))?.rows;
    let grid = Grid { columns: rows::names(table.values()), rows };
    Ok(AsOf { total: table.count(&valid)?, grid, join_sql: point_in_time_join(job, &table) })
}

pub fn export_as_of(job: &Job<'_>, moment: &str, out: &mut dyn Write) -> Result<()> {
    let table = Table::require(job)?;
    let query = rows_where(&table, &is_valid_at(&table, moment)?);
    export(&table.session, &query, rows::names(table.values()), out)
}

pub fn diff(job: &Job<'_>, from: &str, to: &str, slice: Slice) -> Result<Changes> {
    let table = Table::require(job)?;
    let (before, after) = (cells("earlier", table.values()), cells("later", table.values()));
    let changes =
        differences(&table, from, to, &format!("{before} as tidemark_before, {after} as tidemark_after"))?;
    table.session.rehearse(Isolation::ReadOnly, || {
        table.session.allow_large_queries();
        let counts = rows::count(&table.session, &changes)?;
        rows::read(&table, &changes, rows::names(table.values()), counts, slice)
    })
}

/// One line for each key: its change, then each column as it was and as it became.
pub fn export_diff(job: &Job<'_>, from: &str, to: &str, out: &mut dyn Write) -> Result<()> {
    let table = Table::require(job)?;
    let sides = table.values().cartesian_product([("earlier", "before"), ("later", "after")]).enumerate();
    let (values, aliases, titles): (Vec<_>, Vec<_>, Vec<_>) = sides
        .map(|(at, (column, (side, title)))| {
            let alias = format!("tidemark_value_{at}");
            (format!("{side}.{} as {alias}", column.name), alias, format!("{} {title}", column.name.as_str()))
        })
        .multiunzip();
    let changes = differences(&table, from, to, &values.join(", "))?;
    let (aliases, keys) = (aliases.join(", "), table.settings.key_list());
    let query = format!("select tidemark_change, {aliases} from ({changes}) as changes order by {keys}");
    export(&table.session, &query, [vec!["change".to_owned()], titles].concat(), out)
}

/// The SQL that gives each row of another table the version that was true at its time.
pub fn join_sql(job: &Job<'_>) -> Result<String> {
    Ok(point_in_time_join(job, &Table::require(job)?))
}

fn point_in_time_join(job: &Job<'_>, table: &Table) -> String {
    let meta = &table.settings.meta;
    let (from, to) = (&meta.valid_from, &meta.valid_to);
    let keys = table.settings.keys.iter().map(|key| match &key.expression {
        Some(expression) => format!("{} = events.key", expression.replace("\n)", ")")),
        None => format!("history.{0} = events.{0}", key.name),
    });
    let times = [
        format!("history.{from} <= events.happened_at"),
        format!("(history.{to} is null or events.happened_at < history.{to})"),
    ];
    let not_deleted =
        table.has_deletion_flag().then(|| format!("history.{} is distinct from 'True'", meta.is_deleted));
    format!(
        "select events.*, history.*\nfrom events\nleft join {{{{ ref('{}') }}}} as history\n    on {}",
        job.node.name,
        keys.chain(times).chain(not_deleted).join("\n    and ")
    )
}

/// Never NULL.
fn is_valid_at(table: &Table, moment: &str) -> Result<String> {
    let (meta, moment) = (&table.settings.meta, table.clock.parse(&table.session, moment)?);
    let (from, to, is_open, is_deletion) =
        (&meta.valid_from, &meta.valid_to, table.is_open(), table.is_deletion());
    Ok(format!("({from} <= {moment} and ({is_open} or {moment} < {to}) and not {is_deletion}) is true"))
}

fn rows_where(table: &Table, condition: &str) -> String {
    let columns = table.values().map(|column| &column.name).join(", ");
    format!(
        "select {columns} from {} as history order by {}",
        table.versions(condition),
        table.settings.key_list()
    )
}

/// The keys, `tidemark_change` and `columns`, which may read `earlier` and `later`. Only versions that
/// were valid at just one of the moments are joined, and those are usually few.
fn differences(table: &Table, from: &str, to: &str, columns: &str) -> Result<String> {
    let (then, now) = (is_valid_at(table, from)?, is_valid_at(table, to)?);
    let only = |valid: &str, other: &str| {
        format!(
            "(select *, true as tidemark_found from {} as history)",
            table.versions(&format!("{valid} and not {other}"))
        )
    };
    let keys =
        table.settings.keys.iter().map(|key| format!("coalesce(later.{0}, earlier.{0}) as {0}", key.name));
    Ok(format!(
        "select {}, {columns},
             case when earlier.tidemark_found is null then 'new'
                  when later.tidemark_found is null then 'deleted' else 'changed' end as tidemark_change
         from {} as earlier full join {} as later on {}
         where earlier.tidemark_found is null or later.tidemark_found is null or {}",
        keys.format(", "),
        only(&then, &now),
        only(&now, &then),
        table.any_key_match().between("earlier", "later"),
        any(table.values().map(|column| differs(column, "earlier", "later"))),
    ))
}

fn export(session: &Session, query: &str, header: Vec<String>, out: &mut dyn Write) -> Result<()> {
    session.rehearse(Isolation::ReadOnly, || {
        session.allow_large_queries();
        session.batch(&format!("declare tidemark_export no scroll cursor for {query}"))?;
        let mut writer = SpreadsheetWriter::new(out, header)?;
        loop {
            let batch = session.query(&format!("fetch {EXPORT_BATCH_ROWS} from tidemark_export"))?.rows;
            for row in &batch {
                writer.row(row.iter().map(Option::as_deref))?;
            }
            if batch.len() < EXPORT_BATCH_ROWS {
                writer.finish()?;
                return Ok(());
            }
        }
    })
}
