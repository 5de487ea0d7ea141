//! One comparison, from the first pass to its report, inside the caller's transaction.

use chrono::Utc;
use itertools::Itertools;
use serde::Deserialize;
use tidemark_diagnostic::Result;
use tidemark_report::compare::{
    Cause, Class, ColumnMatch, Comparison, Day, DifferingRow, Sample, Scope, Tally, Verdict,
};
use tidemark_warehouse::{Relation, Session};

use super::buckets::Suspects;
use super::differences::with_differing;
use super::explain::explain;
use super::subject::Subject;
use super::survey::{Survey, survey};
use super::values::Side;
use crate::Job;
use crate::planner::proves_unique;

const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_BYTES: usize = 4_000_000;
const MOST_DAYS: usize = 4_000;
/// How many rows show whether a column that reads the clock differs in nearly all of them.
const PROBED_ROWS: f64 = 2_000.0;
/// How often suspects are read where no one view of the table can be had.
const MOST_READINGS: usize = 4;

/// What a comparison is made for.
#[derive(Clone, Copy)]
pub(super) struct Purpose {
    /// The connections that may read partitions at once.
    pub threads: usize,
    /// Keeps the suspect expected rows in a temporary table, for a repair to write.
    pub stages: bool,
}

pub(super) struct Examined {
    pub subject: Subject,
    pub suspects: Suspects,
    pub comparison: Comparison,
    pub sample: Sample,
}

/// The differing keys that share a state, a class and a cause.
#[derive(Deserialize)]
pub(super) struct Group {
    pending: bool,
    class: Class,
    pub cause: Option<Cause>,
    pub count: u64,
    stored: u64,
    expected: u64,
}

#[derive(Default, Deserialize)]
pub(super) struct Summary {
    pub groups: Vec<Group>,
    days: Vec<Day>,
    /// A column's position, and the drifted and the pending keys in which it differs.
    columns: Vec<(usize, u64, u64)>,
    /// The lowest watermark among the late rows.
    pub oldest_late: Option<String>,
    fingerprint: String,
    total: u64,
    rows: Vec<DifferingRow>,
}

pub(super) fn examine(job: &Job, scope: &Scope, purpose: Purpose) -> Result<Examined> {
    let mut unstable = Vec::new();
    let mut subject = Subject::of(job, scope, &unstable)?;
    if subject.columns.iter().any(|column| column.varies) {
        unstable = differing_throughout(job, &subject)?;
        if !unstable.is_empty() {
            subject = Subject::of(job, scope, &unstable)?;
        }
    }
    let examined = examine_subject(job, subject, purpose)?;
    let stamped = stamped_now(job, &examined)?;
    if stamped.is_empty() {
        return Ok(examined);
    }
    unstable.extend(stamped);
    examine_subject(job, Subject::of(job, scope, &unstable)?, purpose)
}

pub(super) fn examine_subject(job: &Job, mut subject: Subject, purpose: Purpose) -> Result<Examined> {
    let mut surveyed = survey(job, &subject, purpose.threads)?;
    if let Some(batches) = subject.batches.clone().filter(|_| !surveyed.suspects.is_empty()) {
        subject.expected = batches.exactly(job, &subject, &surveyed.suspects)?;
        surveyed = survey(job, &subject, purpose.threads)?;
    }
    job.progress("reading the differences", None);
    let mut summary = Summary::default();
    let is_unique = is_key_provably_unique(&job.session, &subject) && surveyed.null_keys == 0;
    if !surveyed.suspects.is_empty() {
        if purpose.stages {
            stage(&job.session, &mut subject, &surveyed.suspects)?;
        }
        summary = settled_summary(&job.session, &mut subject, &surveyed.suspects)?;
    }
    let table_keys =
        if subject.is_keyless() || is_unique { None } else { Some(count_keys(&job.session, &subject)?) };
    let mut comparison = report(job, &subject, &surveyed, table_keys, &summary);
    explain(job, &subject, &summary, &mut comparison)?;
    let sample = Sample { rows: summary.rows, total: summary.total };
    Ok(Examined { subject, suspects: surveyed.suspects, comparison, sample })
}

fn stage(session: &Session, subject: &mut Subject, suspects: &Suspects) -> Result<()> {
    let staged = temporary(
        session,
        &subject.select(Side::Expected, "*", &[&suspects.condition(subject, Side::Expected)]),
    )?;
    subject.expected = format!("select * from {staged}");
    Ok(())
}

/// An analysed table with the rows of `query`, which lasts as long as the transaction.
pub(super) fn temporary(session: &Session, query: &str) -> Result<Relation> {
    let table = Relation::temporary(format!("tidemark_{}", uuid::Uuid::new_v4().simple()));
    session.batch(&format!(
        "create temporary table {} on commit drop as ({query}\n); analyze {table}",
        table.name
    ))?;
    Ok(table)
}

/// Where shards are read at different moments a write can look like a difference, so the suspects are
/// read until two readings agree.
fn settled_summary(session: &Session, subject: &mut Subject, suspects: &Suspects) -> Result<Summary> {
    let sql = summary_sql(subject, suspects);
    let mut summary: Summary = session.json(&sql)?;
    if subject.layout.dialect().has_consistent_view() {
        return Ok(summary);
    }
    for _ in 1..MOST_READINGS {
        let earlier = std::mem::replace(&mut summary, session.json(&sql)?);
        if earlier.fingerprint == summary.fingerprint {
            return Ok(summary);
        }
    }
    subject.warnings.push(
        "the rows kept changing while they were read, so some drift may be writes under way".to_owned(),
    );
    Ok(summary)
}

fn summary_sql(subject: &Subject, suspects: &Suspects) -> String {
    let list = |query: &str| format!("(select coalesce(json_agg(listed), '[]') from ({query}) as listed)");
    let groups = list(
        "select pending, class, cause, sum(weight) as count, sum(key_stored) as stored, sum(key_expected) as expected
         from differing where is_first group by pending, class, cause",
    );
    let days = list(&format!(
        "select day, coalesce(sum(weight) filter (where not pending), 0) as drift,
                coalesce(sum(weight) filter (where pending), 0) as pending
         from differing where is_first group by day order by day desc limit {MOST_DAYS}"
    ));
    // Every kind of difference gets its turn in the sample before any gets another.
    let rows = list(&format!(
        "select class, pending, cause, day, stored, expected, copies, differing from (
             select *, sum(size) over (order by turn, id rows unbounded preceding) as filled from (
                 select * from (
                     select *, row_number() over (partition by pending, class, cause, day, differing order by id) as turn,
                            coalesce(pg_column_size(stored), 0) + coalesce(pg_column_size(expected), 0) as size
                     from differing) as taken
                 where size < {SAMPLE_BYTES} / 10 order by turn, id limit {SAMPLE_ROWS}) as first) as measured
         where filled <= {SAMPLE_BYTES} order by pending, id"
    ));
    let oldest_late = subject.watermark.and_then(|at| Some((at + 1, subject.columns.get(at)?.kind.sql())));
    let oldest_late = oldest_late.map_or("null".to_owned(), |(at, kind)| {
        format!("(select expected[{at}] from differing where cause = 'late' order by expected[{at}]::{kind} limit 1)")
    });
    // What is computed from the clock would never be found again.
    let steady = subject
        .columns
        .iter()
        .positions(|column| !column.varies)
        .map(|at| format!(", expected[{}]", at + 1))
        .join("");
    format!(
        "{}
         select json_build_object(
             'groups', {groups}, 'days', {days}, 'rows', {rows}, 'oldest_late', {oldest_late},
             'total', (select count(*) from differing),
             'columns', (select coalesce(json_agg(json_build_array(position, drift, pending)), '[]') from (
                 select position, count(distinct id) filter (where not pending) as drift,
                        count(distinct id) filter (where pending) as pending
                 from differing, unnest(differing.differing) as position group by position) as counted),
             'fingerprint', (select left(md5(coalesce(sum(
                     hashtextextended(concat(class, copies, stored, array[null{steady}]::text[]) collate \"C\", 0)), 0)::text), 16)
                 from differing where not pending))",
        with_differing(subject, suspects)
    )
}

fn is_key_provably_unique(session: &Session, subject: &Subject) -> bool {
    let is_plain = subject.key_columns().all(|column| column.stored_kind == column.expected_kind);
    let names = (0..subject.key.len()).map(|at| format!("k{at}")).collect_vec();
    let parts = subject
        .key_columns()
        .zip(&names)
        .map(|(column, name)| format!("{} as {name}", column.sql))
        .join(", ");
    let is_unique = |side| proves_unique(session, &subject.select(side, &parts, &[]), &names);
    !subject.is_keyless() && is_plain && (is_unique(Side::Expected) || is_unique(Side::Stored))
}

fn count_keys(session: &Session, subject: &Subject) -> Result<u64> {
    let key = subject.key_columns().map(|column| column.value(Side::Stored)).collect_vec();
    let sql = match key.as_slice() {
        // Sorting one column is several times quicker than grouping by it.
        [only] => subject.select(
            Side::Stored,
            &format!("count(distinct {only}) + (count({only}) < count(*))::integer"),
            &[],
        ),
        _ => format!(
            "select count(*) from ({}) as keys",
            subject.select(Side::Stored, &format!("distinct {}", key.join(", ")), &[])
        ),
    };
    session.query(&sql)?.parse(0, 0)
}

/// `table_keys` is needed only where an equal key may have several rows.
fn report(
    job: &Job,
    subject: &Subject,
    surveyed: &Survey,
    table_keys: Option<u64>,
    summary: &Summary,
) -> Comparison {
    let tally = |pending: bool| {
        let of = |class| {
            summary
                .groups
                .iter()
                .filter(|group| group.pending == pending && group.class == class)
                .map(|group| group.count)
                .sum()
        };
        Tally {
            missing: of(Class::Missing),
            changed: of(Class::Changed),
            extra: of(Class::Extra),
            duplicated: of(Class::Duplicated),
        }
    };
    let (drift, pending) = (tally(false), tally(true));
    let (stored, expected) =
        summary.groups.iter().fold((0, 0), |sums, group| (sums.0 + group.stored, sums.1 + group.expected));
    let (table_rows, differing) = (surveyed.table_rows, drift.total() + pending.total());
    let other_rows = table_rows.saturating_sub(stored);
    let stored_and_differing = differing - drift.missing - pending.missing;
    let (equal, table_keys) = match table_keys {
        Some(keys) => (keys.saturating_sub(stored_and_differing), keys),
        None if subject.is_keyless() => (table_rows.saturating_sub(stored_and_differing), table_rows),
        None => (other_rows, other_rows + stored_and_differing),
    };
    let mut warnings = subject.warnings.clone();
    if surveyed.null_keys > 0 {
        warnings.push(format!(
            "the key has a NULL in {} of the table's rows; NULL matches NULL",
            surveyed.null_keys
        ));
    }
    if table_keys < table_rows {
        warnings.push(format!(
            "the table has {table_rows} rows for {table_keys} keys; the rows of a key are compared as a set"
        ));
    }
    let column = |(position, column): (usize, &super::values::Compared)| {
        let (_, drift, pending) =
            summary.columns.iter().copied().find(|(at, ..)| *at == position).unwrap_or_default();
        ColumnMatch { name: column.name.clone(), data_type: column.kind.sql().to_owned(), drift, pending }
    };
    let is_found = |verdict, tally: Tally| {
        tally.total() > 0 || subject.column_changes.iter().any(|change| change.verdict == verdict)
    };
    let verdict = [(Verdict::Drift, drift), (Verdict::Pending, pending)]
        .into_iter()
        .find(|(verdict, tally)| is_found(*verdict, *tally));
    Comparison {
        unique_id: job.node.unique_id.clone(),
        name: job.node.label(),
        relation: subject.table.label(),
        compared_at: Utc::now(),
        verdict: verdict.map_or(Verdict::Equal, |(verdict, _)| verdict),
        scope: subject.scope.clone(),
        key: subject
            .key_columns()
            .filter(|_| !subject.is_keyless())
            .map(|column| column.name.clone())
            .collect(),
        table_rows,
        expected_rows: other_rows + expected,
        equal,
        drift,
        pending,
        watermark: subject.watermark.and_then(|at| subject.columns.get(at)).map(|column| column.name.clone()),
        sql_changed: subject.sql_changed,
        columns: subject.columns.iter().enumerate().map(column).collect(),
        left_out: subject.left_out.clone(),
        column_changes: subject.column_changes.clone(),
        time_column: subject.time_column.as_ref().map(|name| name.as_str().to_owned()),
        days: summary.days.iter().rev().cloned().collect(),
        warnings,
        fingerprint: summary.fingerprint.clone(),
        ..Comparison::default()
    }
}

/// The columns that read the clock and differ in nearly every row of a sample.
fn differing_throughout(job: &Job, subject: &Subject) -> Result<Vec<String>> {
    let sample = Suspects::sample(&job.session, subject, PROBED_ROWS)?;
    let varying = || subject.columns.iter().filter(|column| column.varies);
    let mut probed = subject.clone();
    probed.narrowing = Some([Side::Stored, Side::Expected].map(|side| sample.condition(subject, side)));
    let found = examine_subject(job, probed, Purpose { threads: 1, stages: false })?.comparison;
    let is_throughout = |name: &String| {
        let (differing, all) = match found.columns.iter().find(|column| column.name == *name) {
            Some(column) if !subject.key_columns().any(|key| key.name == *name) => {
                (column.drift + column.pending, found.shared())
            }
            _ => (found.drift.extra, found.table_rows),
        };
        differing > 0 && differing * 10 >= all * 9
    };
    Ok(varying().map(|column| column.name.clone()).filter(is_throughout).collect())
}

/// The columns whose expected value is this very transaction's time or this invocation's id in every row
/// seen. They come from SQL that could not be traced, such as a view outside the project.
fn stamped_now(job: &Job, examined: &Examined) -> Result<Vec<String>> {
    let expected = examined.sample.rows.iter().filter_map(|row| row.expected.as_ref()).collect_vec();
    if expected.is_empty() || examined.comparison.equal > 0 {
        return Ok(Vec::new());
    }
    let now = job.session.query("select now(), localtimestamp, now() at time zone 'UTC'")?;
    let stamps =
        (0..3).filter_map(|at| now.text(0, at)).chain([&*job.run.runtime().invocation_id]).collect_vec();
    let is_stamp = |at: usize| {
        expected
            .iter()
            .all(|cells| cells.get(at).and_then(Option::as_deref).is_some_and(|cell| stamps.contains(&cell)))
    };
    let columns = examined.subject.columns.iter().enumerate();
    Ok(columns.filter(|(at, _)| is_stamp(*at)).map(|(_, column)| column.name.clone()).collect())
}
