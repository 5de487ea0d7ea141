//! The one pass over all rows, which finds the few keys that need a closer look.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::snapshot::Concern;
use tidemark_warehouse::{args, literal};

use super::findings::code;
use super::keys::KeyMatch;
use super::rules::{NEW, OLD, Rules};
use super::settings::Deletes;
use super::table::Table;
use crate::planner::ranges;

/// Below this many versions, starting parallel workers costs more than it saves.
const SPLIT_FROM_VERSIONS: f32 = 100_000.0;
const MOST_RANGES: usize = 8;

/// The source's rows, in the table's types.
pub(super) struct Incoming {
    pub rows: String,
    pub has_unique_keys: bool,
    /// Whether reading one range of keys costs only that range's share.
    pub can_be_split: bool,
}

impl Incoming {
    /// A subquery with a column for every key and for `updated_at`.
    pub fn keyed(&self, table: &Table, rules: &Rules<'_>, extra: &str, condition: &str) -> String {
        let (keys, time) = (table.settings.key_expressions(), rules.time_column());
        format!("(select *{keys}{time}{extra} from {} as {NEW} where {condition})", self.rows)
    }
}

/// One row for each key that is missing on a side, differs, or is repeated in the source. A key that only
/// needs reporting has its concern in `tidemark_concern`.
///
/// Keys with a NULL match nothing here, so they are always looked at.
pub(super) fn query(
    table: &Table,
    rules: &Rules<'_>,
    incoming: &Incoming,
    records_deletions: bool,
) -> Result<String> {
    let keys = table.settings.key_list();
    let first = table.settings.keys.first().map_or_default(|key| key.name.to_string());
    let ranges = ranges(&first, &if incoming.can_be_split { key_cuts(table)? } else { Vec::new() });
    let mut parts =
        ranges.iter().map(|range| differing(table, rules, incoming, records_deletions, range)).collect_vec();
    if !incoming.has_unique_keys {
        parts.extend(ranges.iter().map(|range| {
            let rows = incoming.keyed(table, rules, "", range);
            format!("select {keys}, null from {rows} as {NEW} group by {keys} having count(*) > 1")
        }));
    }
    Ok(format!(
        "select {keys}, case when count(*) = 1 then min(tidemark_concern) end as tidemark_concern
         from ({}) as differing group by {keys}",
        parts.join("\nunion all\n")
    ))
}

fn differing(
    table: &Table,
    rules: &Rules<'_>,
    incoming: &Incoming,
    records_deletions: bool,
    range: &str,
) -> String {
    let settings = &table.settings;
    let first = settings.keys.first().map_or_default(|key| key.name.to_string());
    let keys =
        settings.keys.iter().map(|key| format!("coalesce({NEW}.{0}, {OLD}.{0}) as {0}", key.name)).join(", ");
    let open = table.versions(&format!("{} and {range}", table.is_open()));
    let is_deletion =
        if table.has_deletion_flag() { format!("{OLD}.tidemark_is_deletion") } else { "false".into() };
    format!(
        "select {keys},
             case when {NEW}.{first} is null or {OLD}.{first} is null or {is_deletion} then null
                  when not {may_differ} then {unusable_time}
                  when {passed_over} then {silent_change} end as tidemark_concern
         from {new} as {NEW}
         {join} join (select *{time}, {deletion} as tidemark_is_deletion from {open} as history) as {OLD} on {equal}
         where case when {OLD}.{first} is null then true
                    when {NEW}.{first} is null then not {is_deletion}
                    else {may_differ} or {is_deletion} or {has_unusable_time} end",
        may_differ = rules.may_differ(),
        passed_over = rules.is_passed_over(),
        has_unusable_time = rules.has_unusable_time(),
        unusable_time = code(Concern::UnusableTime),
        silent_change = code(Concern::SilentChange),
        new = incoming.keyed(table, rules, "", range),
        join = if records_deletions && settings.deletes != Deletes::Ignore { "full" } else { "left" },
        time = rules.time_column(),
        deletion = table.is_deletion(),
        equal = KeyMatch::new(&settings.keys, |_| false).between(NEW, OLD),
    )
}

/// Values that cut the keys into one even range for each process that a query may use.
///
/// PostgreSQL runs a full join on one core, but runs the branches of a `union all` side by side.
fn key_cuts(table: &Table) -> Result<Vec<String>> {
    let Some(key) = table.settings.keys.first().filter(|key| key.expression.is_none()) else {
        return Ok(Vec::new());
    };
    let sql = "select histogram_bounds::text::text[], current_setting('max_parallel_workers_per_gather')::int
               from pg_stats, pg_class
               where schemaname = $1 and tablename = $2 and attname = $3 and histogram_bounds is not null
                 and pg_class.oid = to_regclass($4) and reltuples >= $5";
    let relation = &table.relation;
    let values = args![
        relation.schema.as_str(),
        relation.name.as_str(),
        key.name.as_str(),
        relation.to_string(),
        SPLIT_FROM_VERSIONS
    ];
    if table.type_of(&key.name).ends_with("[]") {
        return Ok(Vec::new());
    }
    let Some((bounds, workers)) = table.session.fetch_optional::<(Vec<String>, i32)>(sql, values)? else {
        return Ok(Vec::new());
    };
    let ranges = usize::try_from(workers).unwrap_or(0).saturating_add(1).min(MOST_RANGES);
    Ok((1..ranges)
        .filter_map(|cut| bounds.get(bounds.len() * cut / ranges))
        .map(|cut| literal(cut))
        .collect())
}
