//! How old each source's newest row is.

mod artifact;
mod overview;

pub use artifact::write_sources_json;
use chrono::{DateTime, TimeDelta, Utc};
pub use overview::{at_risk, latest, record, with_history};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Freshness, Node, Threshold};
use tidemark_report::freshness::{Check, Limits, span};
use tidemark_report::run::{Level, Status};
use tidemark_warehouse::{Session, literal, sqlstate};

use crate::model::overrides;
use crate::{Job, Outcome};

/// A load time may be this far ahead, as a local time that is read as UTC can be.
const BELIEVED_AHEAD: TimeDelta = TimeDelta::days(1);

fn rules_of(node: &Node) -> Option<&Freshness> {
    node.source()?.checked_freshness()
}

/// Whether the node is a source with a limit on its age.
pub fn is_checked(node: &Node) -> bool {
    rules_of(node).is_some()
}

fn limits_of(node: &Node) -> Limits {
    let seconds =
        |threshold: Option<Threshold>| threshold.map(|threshold| threshold.duration().as_secs_f64());
    rules_of(node).map_or_else(Limits::default, |rules| Limits {
        warn_after: seconds(rules.warn_after),
        error_after: seconds(rules.error_after),
    })
}

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome> {
    let limits = limits_of(job.node);
    let mut check = look(job)?;
    check.status = limits.judge(check.age());
    if let Some(time) = &check.disbelieved {
        let source = job.node.label();
        job.log(
            Level::Warn,
            &format!("{source} has the load time {time}, more than a day ahead, which is not believed"),
        );
    }
    let age = check.age().map_or("no load time".to_owned(), |age| format!("{} old", span(age)));
    let passed = match check.status {
        Status::Error => limits.error_after,
        Status::Warn => limits.warn_after,
        _ => None,
    };
    let message =
        passed.map_or_else(|| age.clone(), |limit| format!("{age}, and the limit is {}", span(limit)));
    let error = (check.status == Status::Error).then(|| Diagnostic::new(format!("stale: {message}")));
    Ok(Outcome { status: check.status, message: Some(message), error, ..Outcome::default() }
        .with_detail(&check))
}

fn look(job: &Job<'_>) -> Result<Check> {
    let source = job.node.source().ok_or_else(|| Diagnostic::new("only a source has freshness"))?;
    let filter = rules_of(job.node).and_then(|rules| rules.filter.as_deref());
    let is_custom = overrides::is_overridden(job, &["collect_freshness"]);
    let of_field = |field: &str, condition: &str| {
        let filter = filter.unwrap_or("true");
        format!("select max(\n{field}\n) from {} where (\n{filter}\n){condition}", job.node.relation)
    };
    let query = match (&source.loaded_at_query, &source.loaded_at_field) {
        (Some(query), _) => {
            job.render(query)?.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).to_owned()
        }
        (None, Some(field)) if is_custom => ask_own_macro(job, field, filter)?,
        (None, Some(field)) => of_field(field, ""),
        (None, None) => {
            return Err(Diagnostic::new(format!(
                "the source {} has a freshness limit but no load time",
                job.node.label()
            ))
            .hint("name a column in `loaded_at_field`, or a query in `loaded_at_query`"));
        }
    };
    let mut newest = Newest::of(&job.session, &query)?;
    let horizon = (newest.now + BELIEVED_AHEAD).timestamp();
    let mut disbelieved = None;
    if newest.seconds.is_some_and(|seconds| seconds > horizon as f64) {
        disbelieved = newest.text.take();
        newest.seconds = None;
        if let (None, Some(field), false) = (&source.loaded_at_query, &source.loaded_at_field, is_custom) {
            let believable = format!(" and extract(epoch from (\n{field}\n)) <= {horizon}");
            newest = Newest::of(&job.session, &of_field(field, &believable))?;
        }
    }
    Ok(Check {
        unique_id: job.node.unique_id.clone(),
        status: Status::Pass,
        checked_at: newest.now,
        loaded_at: newest.seconds.and_then(moment_at),
        disbelieved,
        error: None,
    })
}

/// A query for the load time that the project's own `collect_freshness` finds.
fn ask_own_macro(job: &Job<'_>, field: &str, filter: Option<&str>) -> Result<String> {
    let call = "(collect_freshness if collect_freshness is defined else adapter.dispatch('collect_freshness', 'dbt'))\
                (this, loaded_at_field, filter)['table'].rows[0][0] or ''";
    let names = [("loaded_at_field", field.into()), ("filter", filter.into())];
    let time = overrides::call(job, call, &job.relation(), names)?;
    let has_zone = time.get("2024-01-31".len()..).is_some_and(|rest| rest.contains(['+', '-']));
    Ok(format!(
        "select nullif({}, '')::{}",
        literal(&time),
        if has_zone { "timestamptz" } else { "timestamp" }
    ))
}

struct Newest {
    /// Since 1970, which for a date or a time without a zone is counted as if in UTC.
    seconds: Option<f64>,
    text: Option<String>,
    /// By the database's clock.
    now: DateTime<Utc>,
}

impl Newest {
    fn of(session: &Session, query: &str) -> Result<Self> {
        // The cast to a date refuses a time of day or an interval, from which `extract` would also count.
        let sql = format!(
            "select extract(epoch from newest), newest, extract(epoch from now()), newest::date
             from (select (\n{query}\n) as newest offset 0) as source"
        );
        let found = session.query(&sql).map_err(|error| {
            let is_ours = error.statement.as_ref().is_some_and(|statement| {
                statement.sql.find(query).is_some_and(|start| statement.offset < start)
            });
            if is_ours {
                Diagnostic::new("the load time is not a date or a timestamp").note(error.message).hint(
                    "convert it in `loaded_at_field`, as in `loaded::timestamptz` or `to_timestamp(loaded)`",
                )
            } else if error.has_code(sqlstate::UNDEFINED_TABLE) {
                error.hint("check the source's `schema` and `identifier`")
            } else {
                error
            }
        })?;
        Ok(Self {
            seconds: found.text(0, 0).and_then(|seconds| seconds.parse().ok()),
            text: found.text(0, 1).map(str::to_owned),
            now: moment_at(found.parse(0, 2)?).unwrap_or_else(Utc::now),
        })
    }
}

/// `None` before the year 1, as `-infinity` is.
fn moment_at(seconds: f64) -> Option<DateTime<Utc>> {
    const YEAR_ONE: i64 = -62_135_596_800;
    let microseconds = format!("{:.0}", seconds * 1e6).parse().ok()?;
    DateTime::from_timestamp_micros(microseconds).filter(|moment| moment.timestamp() >= YEAR_ONE)
}
