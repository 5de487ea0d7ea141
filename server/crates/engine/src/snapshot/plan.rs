//! What a run would write, worked out without touching the table.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::snapshot::{Changes, Concern, Counts, Finding, Slice, Summary};
use tidemark_store::snapshots::PreviousRun;
use tidemark_warehouse::dialect::{Batch, Layout};
use tidemark_warehouse::widen::cast;
use tidemark_warehouse::{Column, Ident, Relation};

use super::clock::{RunTime, moment};
use super::keys::KeyMatch;
use super::reshape::Reshape;
use super::rules::Rules;
use super::settings::{Deletes, Settings};
use super::source::Source;
use super::suspects::{self, Incoming};
use super::table::{Table, stored_columns};
use super::verdicts::{Verdicts, separate_ids, value_columns};
use super::{findings, rows};
use crate::Job;
use crate::model::run_sql_header;

/// Fewer open keys than this may all vanish, or all be touched, without remark.
const MASS: u64 = 1000;

/// A snapshot's source, and its table as it will be once it can hold that source.
pub(super) struct Sides {
    pub source: Source,
    pub table: Table,
    pub reshape: Reshape,
    pub exists: bool,
    /// The query for a first run.
    pub first_versions: String,
    pub at: DateTime<Utc>,
}

impl Sides {
    pub fn read(job: &Job<'_>) -> Result<Self> {
        let session = &job.session;
        run_sql_header(job)?;
        session.allow_large_queries();
        let settings = Settings::of(job)?;
        let source = Source::of(job, &settings)?;
        let time = RunTime::read(job)?;
        let first_versions = source.first_versions(&settings, &time);
        let wanted = session.describe(&first_versions)?;
        let stored = stored_columns(job, &settings)?;
        let (exists, relation) = (stored.is_some(), job.relation());
        let layout = if exists {
            Layout::of(session, &relation)?
        } else {
            Layout { partitioning: None, ..job.layout()? }
        };
        let stored = stored.unwrap_or_else(|| wanted.clone());
        let reshape = Reshape::between(&stored, &wanted, &settings);
        let mut table = Table::new(job, settings, layout, reshape.columns_after(&stored), &time)?;
        table.rows = reshape.rows_after(&stored, &table.rows);
        check(&table)?;
        Rules::new(&table, &source, &reshape)?;
        Ok(Self { source, table, reshape, exists, first_versions, at: time.at })
    }

    /// Reads the table as empty, for a preview of the first run.
    pub fn imagine_table(&mut self) {
        let nulls =
            self.table.columns.iter().map(|column| format!("null::{} as {}", column.data_type, column.name));
        self.table.rows = format!("(select {} where false)", nulls.format(", "));
        self.table.layout = Layout::default();
    }
}

fn check(table: &Table) -> Result<()> {
    if table.settings.deletes != Deletes::Ignore && !table.clock.can_stamp() {
        let data_type = &table.clock.data_type;
        return Err(Diagnostic::new(format!(
            "a deletion cannot be dated, because `updated_at` is {data_type}"
        ))
        .hint("select it as a timestamp, or remove `hard_deletes`"));
    }
    match table.layout.dialect().join_column() {
        Some(column) if !table.settings.key_names().contains(column) => Err(Diagnostic::new(format!(
            "the distribution column {column} is not part of the `unique_key`"
        ))
        .hint("distribute the snapshot by one of its key columns, so that a key's versions stay together")),
        _ => Ok(()),
    }
}

pub(super) struct Plan {
    /// The rows that [`Verdicts`] describes.
    pub verdicts: Relation,
    pub key_match: KeyMatch,
    /// The columns that `tidemark_value_N` stand for.
    pub values: Vec<Column>,
    pub summary: Summary,
    /// Whether the verdicts have `tidemark_writer`.
    pub knows_writers: bool,
    staged: Vec<Batch>,
}

impl Plan {
    pub fn make(
        job: &Job<'_>,
        sides: &mut Sides,
        previous: Option<&PreviousRun>,
        is_preview: bool,
    ) -> Result<Self> {
        if sides.exists && previous.is_none_or(|run| run.open_marker != sides.table.open_marker) {
            sides.table.find_former_markers()?;
        }
        let Sides { source, table, reshape, .. } = &*sides;
        let (session, keys) = (&table.session, table.settings.key_names());
        let rules = Rules::new(table, source, reshape)?;
        let typed =
            |column: &Column| Column { data_type: table.type_of(&column.name).to_owned(), ..column.clone() };
        let values = source.columns.iter().map(typed).collect_vec();
        // A sample leaves rows out, and they are not deleted.
        let records_deletions = job.options().sample.is_none();
        let mut staged = Vec::new();
        let mut stage = |query: &str, analyzed: &[Ident]| -> Result<Relation> {
            let batch = table.layout.stage(session, &table.relation, query, analyzed)?;
            let relation = batch.relation.clone();
            staged.push(batch);
            Ok(relation)
        };

        job.progress("comparing the source with the history", Some((1, 3)));
        let incoming = incoming(table, source, &values, &mut stage)?;
        let query = suspects::query(table, &rules, &incoming, records_deletions)?;
        job.record_statement(&query)?;
        let analyzed = &[&keys[..], &[Ident::new("tidemark_concern")]].concat();
        let suspects = session.without_nested_loops(|| stage(&query, analyzed))?;

        job.progress("working out the versions", Some((2, 3)));
        let key_match = table.key_match_for(&suspects)?;
        let previous_run = previous.filter(|_| table.clock.holds_times());
        let verdicts = Verdicts {
            table,
            rules: &rules,
            incoming: &incoming,
            values: &values,
            suspects: &suspects,
            key_match: &key_match,
            records_deletions,
            previous_run: previous_run
                .map(|run| format!("{}::{}", moment(run.ran_at), table.clock.data_type)),
            keeps_before: is_preview,
        };
        let analyzed = &[&keys[..], &[Ident::new("tidemark_change")]].concat();
        let judge = || stage(&verdicts.query(), analyzed);
        let may_lack_index = incoming.can_be_split && !incoming.has_unique_keys;
        let verdicts = if may_lack_index {
            session.without_nested_loops(judge)
        } else {
            session.favouring_indexes(judge)
        }?;
        let may_clash = format!(
            "select from {verdicts} where tidemark_may_clash and tidemark_change is not null limit 1"
        );
        if !is_preview && session.execute(&may_clash)? > 0 {
            session.batch(&separate_ids(table, &verdicts))?;
        }
        let summary = summarize(table, reshape, &suspects, &verdicts)?;
        Ok(Self { verdicts, key_match, values, summary, knows_writers: table.shows_stored_rows(), staged })
    }

    pub fn changes(&self, table: &Table, slice: Slice) -> Result<Changes> {
        let after = rows::pack(value_columns(&self.values));
        let changes = format!("select *, {after} as tidemark_after from {}", self.verdicts);
        rows::read(table, &changes, rows::names(&self.values), self.summary.counts, slice)
    }

    pub fn discard(self, table: &Table) -> Summary {
        for batch in self.staged {
            batch.discard(&table.session);
        }
        self.summary
    }
}

/// The source is read twice, so any query that does real work is run once and kept.
fn incoming(
    table: &Table,
    source: &Source,
    values: &[Column],
    stage: &mut impl FnMut(&str, &[Ident]) -> Result<Relation>,
) -> Result<Incoming> {
    let converted = source.columns.iter().zip(values).map(|(from, to)| {
        format!("{} as {}", cast(&from.name.to_string(), &from.data_type, &to.data_type), to.name)
    });
    let query = format!("select {} from {} as source_data", converted.format(", "), source.subquery());
    let has_unique_keys = source.has_unique_keys(&table.session, &table.settings);
    if table.layout.dialect().stages_in_temporary_tables() && source.is_plain_scan(&table.session)? {
        return Ok(Incoming { rows: format!("({query})"), has_unique_keys, can_be_split: true });
    }
    let key_columns = table.settings.keys.iter().filter(|key| key.expression.is_none());
    let rows = stage(&query, &key_columns.map(|key| key.name.clone()).collect_vec())?;
    Ok(Incoming { rows: rows.to_string(), has_unique_keys, can_be_split: false })
}

fn summarize(table: &Table, reshape: &Reshape, suspects: &Relation, verdicts: &Relation) -> Result<Summary> {
    let counts = rows::count(&table.session, &format!("select tidemark_change from {verdicts}"))?;
    let keys = table.settings.key_list();
    let marked = [suspects, verdicts].map(|rows| format!("select {keys}, tidemark_concern from {rows}"));
    let mut findings = findings::collect(table, &marked.join(" union all "))?;
    weigh_masses(table, counts, &mut findings)?;
    if reshape.zones_differ {
        findings.push(Finding { concern: Concern::TimeZone, keys: 0, examples: Vec::new() });
    }
    findings.sort_by_key(|finding| finding.concern);
    Ok(Summary { counts, findings, alterations: reshape.describe() })
}

/// Deleting or touching keys is remarkable only when it happens to a great many.
fn weigh_masses(table: &Table, counts: Counts, findings: &mut Vec<Finding>) -> Result<()> {
    let is_live = format!("{} and not {}", table.is_open(), table.is_deletion());
    let open_keys_up_to = |most| table.count_up_to(most, &is_live);
    let touch = findings.iter().position(|finding| finding.concern == Concern::MassTouch);
    if let Some(at) = touch.filter(|at| findings[*at].keys < MASS)
        && open_keys_up_to(findings[at].keys * 2)? == findings[at].keys * 2
    {
        findings.remove(at);
    }
    if counts.deleted * 2 > MASS && (MASS..counts.deleted * 2).contains(&open_keys_up_to(counts.deleted * 2)?)
    {
        findings.push(Finding { concern: Concern::MassDeletion, keys: counts.deleted, examples: Vec::new() });
    }
    Ok(())
}
