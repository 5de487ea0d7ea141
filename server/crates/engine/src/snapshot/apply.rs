//! Writes a plan's versions, and what is needed to take them back.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::snapshot::Concern;
use tidemark_store::Store;

use super::plan::{Plan, Sides};
use super::settings::{Deletes, Key};
use super::table::Table;
use super::verdicts::value_columns;
use crate::Job;
use crate::model::indexes::{self, Existing};

/// A smaller table is scanned about as fast as an index is read.
const INDEX_FROM_VERSIONS: u64 = 50_000;

/// Creates the table straight from the source, as dbt does. Returns the number of versions, or `None`
/// if the source needs the full rules, in which case the table is left empty.
pub(super) fn create(job: &Job<'_>, sides: &Sides) -> Result<Option<u64>> {
    const IRREGULAR: &str = "IrregularSource";
    let Sides { table, first_versions, .. } = sides;
    job.record_statement(first_versions)?;
    let created = table.session.transaction(|| {
        let versions = table.layout.create_as(&table.session, &table.relation, first_versions)?;
        if is_regular(sides)? { Ok(versions) } else { Err(Diagnostic::default().code(IRREGULAR)) }
    });
    match created {
        Err(error) if error.has_code(IRREGULAR) => create_empty(sides).map(|()| None),
        created => created.map(Some),
    }
}

pub(super) fn create_empty(Sides { table, first_versions, .. }: &Sides) -> Result<()> {
    table
        .layout
        .create_as(&table.session, &table.relation, &format!("{first_versions} where false"))
        .map(drop)
}

/// Whether every row of a new table has a usable time, and a key and an id of its own.
fn is_regular(Sides { table, source, .. }: &Sides) -> Result<bool> {
    let (session, settings, rows) = (&table.session, &table.settings, table.versions("true"));
    let finds = |faults: String| {
        session
            .query(&format!("select count(*) > 0 from (select from {rows} as history {faults}) as faults"))
            .map(|found| found.is_true(0, 0))
    };
    let is_dated = table.clock.is_usable(&settings.meta.valid_from.to_string());
    if finds(format!("where not {is_dated} or {}", settings.key_is_ambiguous()))? {
        return Ok(false);
    }
    let repeated = format!("group by {} having count(*) > 1", settings.key_list());
    Ok(source.has_unique_keys(session, settings) || !finds(repeated)?)
}

/// `journal` is the run under which the store keeps what is opened and closed. Returns whether any
/// version was written.
pub(super) fn write(table: &Table, plan: &Plan, journal: Option<(&Store, i64)>) -> Result<bool> {
    let (relation, meta) = (&table.relation, &table.settings.meta);
    let has_changes = plan.summary.counts.total() > 0;
    if has_changes {
        if let Some((store, run)) = journal {
            store.add_snapshot_changes(run, &journal_of_changes(table, plan))?;
        }
        let changed = format!("{} where tidemark_change is not null", plan.verdicts);
        let (matched, equal) = plan.key_match.against_table(&changed, ", tidemark_stamp");
        table.session.batch(&format!(
            "update {relation} set {} = tidemark_stamp from {matched} where {equal} and {};\n{}",
            meta.valid_to,
            table.is_open(),
            insertion(table, plan)
        ))?;
    }
    Ok(mark_open_versions(table, journal)? || has_changes)
}

pub(super) fn opens_version(table: &Table) -> &'static str {
    match table.settings.deletes {
        Deletes::NewRecord => "tidemark_change is not null",
        _ => "tidemark_change <> 'deleted'",
    }
}

fn insertion(table: &Table, plan: &Plan) -> String {
    let meta = &table.settings.meta;
    let mut fields =
        plan.values.iter().map(|column| &column.name).zip(value_columns(&plan.values)).collect_vec();
    if table.has_deletion_flag() && fields.iter().all(|(name, _)| **name != meta.is_deleted) {
        let [yes, no] =
            ["True", "False"].map(|flag| format!("'{flag}'::{}", table.type_of(&meta.is_deleted)));
        fields.push((
            &meta.is_deleted,
            format!("case tidemark_change when 'deleted' then {yes} else {no} end"),
        ));
    }
    fields.extend([
        (&meta.id, "tidemark_id".into()),
        (&meta.updated_at, "tidemark_stamp".into()),
        (&meta.valid_from, "tidemark_stamp".into()),
        (&meta.valid_to, table.open_value()),
    ]);
    let (names, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let (names, values) = (names.iter().join(", "), values.join(", "));
    format!(
        "insert into {} ({names}) select {values} from {} where {}",
        table.relation,
        plan.verdicts,
        opens_version(table)
    )
}

fn journal_of_changes(table: &Table, plan: &Plan) -> String {
    let (id, to) = (&table.settings.meta.id, &table.settings.meta.valid_to);
    // A verdict names one open version, so the table is read again only if a key has more.
    let (closed, join) = if plan.summary.finding(Concern::Doubled).is_some() {
        let open = table.versions(&table.is_open());
        let equal = plan.key_match.between("verdict", "history");
        let join = format!(
            "left join (select *, coalesce({id}::text, '') as tidemark_closed_id, {to}::text as tidemark_former_end
                        from {open} as history) as history on {equal}"
        );
        ("history", join)
    } else {
        ("verdict", String::new())
    };
    format!(
        "select tidemark_change, case when {opens} then tidemark_id end as opened_id, {closed}.tidemark_closed_id,
             {closed}.tidemark_former_end, tidemark_stamp::{to_type}::text as valid_to_after
         from {verdicts} as verdict {join} where tidemark_change is not null",
        opens = opens_version(table),
        to_type = table.type_of(to),
        verdicts = plan.verdicts,
    )
}

/// Gives every open version today's `dbt_valid_to_current`. Returns whether any had another.
fn mark_open_versions(table: &Table, journal: Option<(&Store, i64)>) -> Result<bool> {
    let (relation, meta, marker) = (&table.relation, &table.settings.meta, table.open_value());
    let is_stale = format!("{} and {} is distinct from {marker}", table.is_open(), meta.valid_to);
    if (table.open_marker.is_none() && table.former_markers.is_empty()) || table.count(&is_stale)? == 0 {
        return Ok(false);
    }
    if let Some((store, run)) = journal {
        let stale = format!(
            "select null::text as change, null::text as opened_id, coalesce({}::text, '') as closed_id,
                 {}::text as valid_to_before, {marker}::text as valid_to_after
             from {relation} where {is_stale}",
            meta.id, meta.valid_to
        );
        store.add_snapshot_changes(run, &stale)?;
    }
    table.session.batch(&format!("update {relation} set {} = {marker} where {is_stale}", meta.valid_to))?;
    Ok(true)
}

/// A large table gets an index on its key, for runs and for looking up a key's history.
pub(super) fn index_keys(table: &Table, versions: u64) -> Result<()> {
    let (session, relation, keys) = (&table.session, &table.relation, &table.settings.keys);
    let Some(first) = keys.first().filter(|_| versions >= INDEX_FROM_VERSIONS) else { return Ok(()) };
    let is_on_key =
        |index: &Existing| index.starts_with(&first.name) || index.name == indexes::key_name(relation);
    if !Existing::on(session, relation)?.iter().any(is_on_key) {
        indexes::add_for_key(session, relation, &keys.iter().map(Key::sql).join(", "));
    }
    Ok(())
}
