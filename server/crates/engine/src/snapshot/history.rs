//! Reads a snapshot: its size, and the versions of one key.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::snapshot::{Cells, Found, KeyHistory, Overview, Size, Version};
use tidemark_store::Store;
use tidemark_warehouse::literal;

use super::rows::{self, cells, unpack};
use super::settings::{Deletes, Key};
use super::table::Table;
use crate::Job;

const SHOWN_RUNS: i64 = 10;
const SHOWN_KEYS: usize = 30;
const SHOWN_VERSIONS: usize = 200;

/// What the project alone says of a snapshot.
pub fn outline(job: &Job<'_>) -> Overview {
    let config = &job.node.config;
    Overview {
        name: job.node.name.clone(),
        unique_id: job.node.unique_id.clone(),
        relation: job.relation().label(),
        strategy: config.str("strategy").unwrap_or_default().to_owned(),
        key: config.unique_key().into_iter().map(str::to_owned).collect(),
        hard_deletes: Deletes::name_in(config).to_owned(),
        has_table: false,
        runs: Vec::new(),
        integrity: None,
    }
}

pub fn overview(job: &Job<'_>) -> Result<Overview> {
    let store = Store::open_existing(&job.session).ok().flatten();
    let mut overview = Overview { has_table: Table::find(job)?.is_some(), ..outline(job) };
    if let Some(store) = store.filter(|_| overview.has_table) {
        overview.runs = store.snapshot_runs(&job.relation(), SHOWN_RUNS)?;
        overview.integrity = store.snapshot_checks()?.remove(&job.relation().to_string());
    }
    Ok(overview)
}

/// Reads the whole table.
pub fn size(job: &Job<'_>) -> Result<Size> {
    let table = Table::require(job)?;
    let is_live = format!("{} and not {}", table.is_open(), table.is_deletion());
    let sql = format!("select count(*), count(*) filter (where {is_live}) from {}", table.relation);
    let found = table.session.query(&sql)?;
    Ok(Size { versions: found.parse(0, 0)?, open: found.parse(0, 1)? })
}

/// The history of the key that `typed` names, with commas between its parts, or else the keys that
/// contain it. No text gives the first keys that have a past.
pub fn search(job: &Job<'_>, typed: &str) -> Result<Found> {
    let table = Table::require(job)?;
    let label = table.settings.key_label("history");
    let mut found = Vec::new();
    if typed.trim().is_empty() {
        found = matching(&table, &format!("not {}", table.is_open()))?;
    } else if let Some(exact) = exact_condition(&table, typed) {
        // Text that is no value of the key's type matches nothing.
        found = table.session.attempt(|| matching(&table, &exact)).unwrap_or_default();
    }
    if found.is_empty() {
        found = matching(&table, &format!("strpos(lower({label}), lower({})) > 0", literal(typed.trim())))?;
    }
    let named = found.iter().find(|(label, _)| label == typed);
    match named.or(found.iter().exactly_one().ok()).filter(|_| !typed.trim().is_empty()) {
        Some((label, parts)) => versions(&table, label, parts).map(Found::Key),
        None => Ok(Found::Candidates(found.into_iter().map(|(label, _)| label).collect())),
    }
}

/// Equates the leading parts of the key with those typed, which an index can answer.
fn exact_condition(table: &Table, typed: &str) -> Option<String> {
    let keys = &table.settings.keys;
    let parts = typed.splitn(keys.len(), ',').map(str::trim);
    let condition =
        keys.iter().zip(parts).map(|(key, part)| equals(key, Some(part).filter(|part| *part != "NULL")));
    Some(condition.format(" and ").to_string()).filter(|condition| !condition.is_empty())
}

fn equals(key: &Key, value: Option<&str>) -> String {
    value
        .map_or_else(|| format!("{} is null", key.name), |value| format!("{} = {}", key.name, literal(value)))
}

/// The label and the parts of the first keys that have a version meeting `condition`.
fn matching(table: &Table, condition: &str) -> Result<Vec<(String, Cells)>> {
    let settings = &table.settings;
    let (keys, parts) =
        (settings.key_list(), rows::pack(settings.keys.iter().map(|key| key.name.to_string())));
    let found = table.session.query(&format!(
        "select {}, {parts} from (
             select distinct {keys} from {} as history where {condition} order by {keys} limit {SHOWN_KEYS}
         ) as history order by {keys}",
        settings.key_label("history"),
        table.versions("true"),
    ))?;
    (0..found.rows.len())
        .map(|row| Ok((found.parse(row, 0)?, unpack(&found, row, 1)?.unwrap_or_default())))
        .collect()
}

fn versions(table: &Table, label: &str, parts: &Cells) -> Result<KeyHistory> {
    let (meta, is_open) = (&table.settings.meta, table.is_open());
    let (from, to) = (&meta.valid_from, &meta.valid_to);
    let seconds = |time: String| {
        if table.clock.holds_times() { format!("extract(epoch from {time})") } else { "null".into() }
    };
    let found = table.session.query(&format!(
        "select {from}, case when not {is_open} then {to} end, {}, {}, {}, {}, count(*) over ()
         from {} as history where {}
         order by {from} desc nulls last, {is_open} desc, {to} desc limit {SHOWN_VERSIONS}",
        seconds(from.to_string()),
        seconds(format!("case when {is_open} then greatest({from}, {}) else {to} end", table.clock.now)),
        table.is_deletion(),
        cells("history", table.values()),
        table.versions("true"),
        table.settings.keys.iter().zip(parts).map(|(key, part)| equals(key, part.as_deref())).join(" and "),
    ))?;
    let version = |row| {
        let second = |column| found.parse::<f64>(row, column).ok().filter(|second| second.is_finite());
        Ok(Version {
            valid_from: found.text(row, 0).map(str::to_owned),
            valid_to: found.text(row, 1).map(str::to_owned),
            seconds: second(2).zip(second(3)),
            is_deletion: found.is_true(row, 4),
            cells: unpack(&found, row, 5)?.unwrap_or_default(),
        })
    };
    let versions: Vec<Version> = (0..found.rows.len()).rev().map(version).collect::<Result<_>>()?;
    let omitted = found.parse::<u64>(0, 6).unwrap_or(0).saturating_sub(versions.len() as u64);
    Ok(KeyHistory { key: label.to_owned(), columns: rows::names(table.values()), versions, omitted })
}
