//! What a run does with each key that may have changed.

use itertools::Itertools;
use tidemark_report::snapshot::Concern;
use tidemark_warehouse::{Column, Relation, literal};

use super::findings::code;
use super::keys::{KeyMatch, version_id};
use super::rows::cells;
use super::rules::{NEW, OLD, Rules};
use super::settings::{Deletes, Strategy};
use super::suspects::Incoming;
use super::table::{Table, comparable};

/// Builds a query with one row for each key:
///
/// - `tidemark_change`: `new`, `changed`, `deleted` or NULL;
/// - `tidemark_stamp`: when the open version ends and the next starts;
/// - `tidemark_id` and `tidemark_value_N`: the next version, and `tidemark_may_clash` if its id may be taken;
/// - `tidemark_closed_id` and `tidemark_former_end`: the open version's id and end, as text;
/// - `tidemark_writer`: the open version's `xmin`, if the table shows its stored rows;
/// - `tidemark_concern`, and for a preview `tidemark_before`.
pub(super) struct Verdicts<'a> {
    pub table: &'a Table,
    pub rules: &'a Rules<'a>,
    pub incoming: &'a Incoming,
    /// The source's columns, in the table's types.
    pub values: &'a [Column],
    pub suspects: &'a Relation,
    pub key_match: &'a KeyMatch,
    pub records_deletions: bool,
    /// When the previous run took place, as SQL.
    pub previous_run: Option<String>,
    pub keeps_before: bool,
}

impl Verdicts<'_> {
    pub fn query(&self) -> String {
        let (settings, clock) = (&self.table.settings, &self.table.clock);
        let keys = || settings.keys.iter().map(|key| key.name.to_string());
        let usual_id = version_id(keys().chain(["tidemark_stamp".into()]));
        let deletion_id = version_id(["tidemark_old_id".into(), clock.now.clone()]);
        let is_custom = matches!(settings.strategy, Strategy::Custom { .. });
        let is_late =
            self.previous_run.as_ref().map_or("false".into(), |run| format!("tidemark_stamp < {run}"));
        format!(
            "select {keys}, tidemark_change, tidemark_stamp, tidemark_before, {values},
                 tidemark_closed_id, tidemark_former_end, tidemark_writer,
                 case when tidemark_change = 'deleted' then {deletion_id}
                      else coalesce(tidemark_own_id, {usual_id}) end as tidemark_id,
                 {is_custom} or {is_ambiguous} or (tidemark_stamp <= tidemark_last_start) is true as tidemark_may_clash,
                 coalesce(tidemark_concern, case when tidemark_change in ('new', 'changed') and {is_late} then {late} end)
                     as tidemark_concern
             from ({facts}) as facts",
            keys = settings.key_list(),
            values = value_columns(self.values).join(", "),
            is_ambiguous = settings.key_is_ambiguous(),
            late = code(Concern::Late),
            facts = self.facts(),
        )
    }

    fn facts(&self) -> String {
        let Self { table, rules, .. } = self;
        let is_live = format!("({OLD}.tidemark_is_open and not {OLD}.tidemark_is_deletion) is true");
        let value = |(column, alias): (&Column, String)| {
            format!(
                "case when {NEW}.tidemark_conflicts is null then {OLD}.{0} else {NEW}.{0} end as {alias}",
                column.name
            )
        };
        let before = if self.keeps_before { cells(OLD, self.values) } else { "null::text".into() };
        let concerns = [
            (Concern::Conflict, format!("{NEW}.tidemark_conflicts")),
            (Concern::Doubled, format!("{OLD}.tidemark_open_versions > 1")),
            (
                Concern::UnusableTime,
                format!("{NEW}.tidemark_conflicts is not null and {}", rules.has_unusable_time()),
            ),
            (Concern::Backwards, format!("{is_live} and {}", rules.went_backwards())),
            (Concern::SilentChange, format!("{is_live} and {}", rules.changed_silently())),
            (Concern::MassTouch, format!("{is_live} and {}", rules.was_only_touched())),
        ];
        format!(
            "select {keys}, {values}, {before} as tidemark_before, {stamp} as tidemark_stamp,
                 case when {NEW}.tidemark_conflicts then null
                      when {NEW}.tidemark_conflicts is null then case when {deletes} and {is_live} then 'deleted' end
                      when not {is_live} then 'new'
                      when {is_changed} then 'changed' end as tidemark_change,
                 case {concerns} end as tidemark_concern,
                 case when {is_self_dated} then {NEW}.tidemark_own_id end as tidemark_own_id,
                 case when {OLD}.tidemark_is_open then coalesce({OLD}.{id}::text, '') end as tidemark_closed_id,
                 case when {OLD}.tidemark_is_open then {OLD}.{to}::text end as tidemark_former_end,
                 case when {OLD}.tidemark_is_open then {OLD}.tidemark_xmin::text::bigint end as tidemark_writer,
                 {OLD}.{id} as tidemark_old_id, {OLD}.tidemark_last_start
             from {suspects} as suspect
             left join ({source_rows}) as {NEW} on {source_match}
             left join ({latest_versions}) as {OLD} on {version_match}
             where suspect.tidemark_concern is null",
            keys = table.settings.keys_of("suspect"),
            values = self.values.iter().zip(value_columns(self.values)).map(value).join(", "),
            stamp = rules.stamp(),
            deletes = self.records_deletions && table.settings.deletes != Deletes::Ignore,
            is_changed = rules.is_changed(),
            concerns = concerns.map(|(concern, test)| format!("when {test} then {}", code(concern))).join(" "),
            is_self_dated = rules.is_self_dated(),
            id = table.settings.meta.id,
            to = table.settings.meta.valid_to,
            suspects = self.suspects,
            source_rows = self.source_rows(),
            source_match = self.key_match.between("suspect", NEW),
            latest_versions = self.latest_versions(),
            version_match = self.key_match.between("suspect", OLD),
        )
    }

    fn of_suspects(&self, rows: &str, alias: &str) -> String {
        let equal = self.key_match.between("suspect", alias);
        format!(
            "{rows} as {alias} join {} as suspect on {equal} where suspect.tidemark_concern is null",
            self.suspects
        )
    }

    /// One row for each key, which conflicts unless all of the key's rows are the same.
    fn source_rows(&self) -> String {
        let settings = &self.table.settings;
        let own_id = match &settings.strategy {
            Strategy::Custom { scd_id, .. } => scd_id,
            _ => "null",
        };
        let extra = format!(", ({own_id}\n)::text as tidemark_own_id");
        let rows = self.of_suspects(&self.incoming.keyed(self.table, self.rules, &extra, "true"), NEW);
        if self.incoming.has_unique_keys && !self.key_match.meets_nulls() {
            return format!("select {NEW}.*, false as tidemark_conflicts from {rows}");
        }
        let keys = settings.keys_of(NEW);
        let all =
            self.values.iter().map(|column| comparable(&format!("{NEW}.{}", column.name), &column.data_type));
        format!(
            "select distinct on ({keys}) {NEW}.*,
                 count(*) over (partition by {keys}) > count(*) over (partition by {keys}, {}) as tidemark_conflicts
             from {rows}",
            all.format(", ")
        )
    }

    /// Each key's open version, or else its last, with the moments that the next must not precede.
    fn latest_versions(&self) -> String {
        let table = self.table;
        let (keys, meta) = (table.settings.keys_of("history"), &table.settings.meta);
        let xmin = if table.shows_stored_rows() { "xmin" } else { "null::text" };
        let described = format!(
            "(select *{}, {} as tidemark_is_open, {} as tidemark_is_deletion from {} as history)",
            self.rules.time_column(),
            table.is_open(),
            table.is_deletion(),
            table.versions_with(&format!(", {xmin} as tidemark_xmin"), "true"),
        );
        format!(
            "select distinct on ({keys}) history.*,
                 max(history.{from}) over versions as tidemark_last_start,
                 max(history.{to}::{data_type}) filter (where not tidemark_is_open) over versions as tidemark_last_end,
                 count(*) filter (where tidemark_is_open) over versions as tidemark_open_versions
             from {rows}
             window versions as (partition by {keys})
             order by {keys}, tidemark_is_open desc, history.{from} desc nulls last",
            from = meta.valid_from,
            to = meta.valid_to,
            data_type = table.clock.data_type,
            rows = self.of_suspects(&described, "history"),
        )
    }
}

pub(super) fn value_columns(values: &[Column]) -> impl Iterator<Item = String> + use<> {
    (0..values.len()).map(|position| format!("tidemark_value_{position}"))
}

/// Gives another id to each version whose usual one is taken.
pub(super) fn separate_ids(table: &Table, verdicts: &Relation) -> String {
    format!(
        "update {verdicts} as verdict set tidemark_id = md5(tidemark_id || {salt} || {parts})
         where tidemark_may_clash and tidemark_id in (
             select id from (
                 select tidemark_id as id from {verdicts} where tidemark_change is not null
                 union all
                 select {id}::text from {rows} as history where {id}::text in (select tidemark_id from {verdicts})
             ) as ids group by id having count(*) > 1)",
        salt = literal(&table.clock.salt),
        parts = table.settings.keys.iter().map(|key| format!("quote_nullable({}::text)", key.name)).join(" || ',' || "),
        id = table.settings.meta.id,
        rows = table.rows,
    )
}
