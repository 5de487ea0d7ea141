//! What one comparison holds against what: the two sides, their columns, and the key.

mod columns;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use md5::{Digest, Md5};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::compare::{ColumnNote, Scope};
use tidemark_store::Store;
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Field, Ident, Relation, Session, literal, widen};

use self::columns::is_called;
use super::microbatch::Batches;
use super::settings::Settings;
use super::values::{Compared, Side};
use super::volatility::{Variation, variations};
use super::watermark;
use crate::model::column_named;
use crate::model::incremental::{Incremental, Strategy};
use crate::{Job, Rendering};

/// dbt's name for the table in `incremental_predicates`.
const STORED_ALIAS: &str = "dbt_internal_dest";

/// What the next run would do.
#[derive(Clone)]
pub(super) struct NextRun {
    /// The rows that it would write.
    pub batch: String,
    /// The condition that a stored row gives way to the batch's rows of its key.
    pub replaces: String,
    pub merges: bool,
}

#[derive(Clone)]
pub(super) struct Subject {
    pub table: Relation,
    pub layout: Layout,
    /// The query for the rows that a full refresh would write.
    pub expected: String,
    /// `None` when the next run would fail.
    pub next_run: Option<NextRun>,
    pub batches: Option<Arc<Batches>>,
    pub scope: Scope,
    /// Further conditions on the stored and the expected rows.
    pub narrowing: Option<[String; 2]>,
    pub columns: Vec<Compared>,
    /// Positions in `columns`: all of them when the model has no key.
    pub key: Vec<usize>,
    has_key: bool,
    pub watermark: Option<usize>,
    pub time_column: Option<Ident>,
    pub sql_changed: bool,
    pub left_out: Vec<ColumnNote>,
    pub column_changes: Vec<ColumnNote>,
    pub warnings: Vec<String>,
    header: Option<String>,
    /// The select list that rounds the model's values as its contract's types do.
    contracted: Option<String>,
}

impl Subject {
    /// Readies the job's transaction too. `unstable` names columns that were seen to differ on every run.
    pub fn of(job: &Job, scope: &Scope, unstable: &[String]) -> Result<Self> {
        let (settings, incremental) = (Settings::of(job.node)?, Incremental::of(job.node));
        let (session, table) = (&job.session, job.relation());
        let mut subject = Self {
            layout: Layout::of(session, &table)?,
            table,
            expected: String::new(),
            next_run: None,
            batches: None,
            scope: scope.clone(),
            narrowing: None,
            columns: Vec::new(),
            key: Vec::new(),
            has_key: false,
            watermark: None,
            time_column: None,
            sql_changed: false,
            left_out: Vec::new(),
            column_changes: Vec::new(),
            warnings: Vec::new(),
            contracted: None,
            header: job.node.config.str("sql_header").map(str::to_owned),
        };
        subject.ready(session)?;
        if incremental.strategy == Strategy::Microbatch {
            subject.batches = Some(Arc::new(Batches::of(job)?));
        }
        let span =
            subject.batches.as_ref().map(|batches| batches.span(scope, settings.time_column.is_none()));
        let rendering = Rendering { full_refresh: true, batch: span };
        subject.expected = job.compile_with(&rendering)?.to_string();

        let stored = session.fields(&format!("select * from {}", subject.table))?;
        let expected = session.fields(&format!("select * from ({}\n) as expected", subject.expected))?;
        let all = subject.match_columns(&stored, &expected, incremental.on_schema_change)?;
        if job.node.config.contract().enforced {
            subject.contracted = Some(contracted(session, &subject.table, &expected)?);
        }
        if subject.expected.contains(&job.node.relation.to_string()) {
            let warning = "the model reads its own table outside `is_incremental()`, so a full refresh depends on what that holds";
            subject.warnings.push(warning.to_owned());
        }
        let (mut varying, is_repeatable) = variations(job, &rendering, &expected)?;
        varying.extend(unstable.iter().map(|name| (name.clone(), Variation::EveryRun)));
        subject.sql_changed = has_sql_changed(job, &subject, is_repeatable);
        subject.choose_columns(&all, &settings, &incremental, &|name| varying.get(name).copied())?;
        subject.choose_key(session, &all, &settings, &incremental)?;
        subject.apply_tolerance(&settings)?;
        subject.choose_times(job, &all, &settings)?;
        subject.check_filter(session)?;
        match session.attempt(|| subject.next_run(job, &incremental)) {
            Ok(next_run) => {
                let names = subject.columns.iter().map(|column| column.name.as_str()).collect_vec();
                let compiled =
                    || watermark::in_compiled(&next_run.batch, &job.node.relation.to_string(), &names);
                subject.watermark = subject.watermark.or_else(compiled);
                subject.next_run = Some(next_run);
            }
            Err(error) if session.warehouse().is_cancelled() => return Err(error),
            Err(error) => subject
                .warnings
                .push(format!("nothing is pending, as the next run would fail: {}", error.message)),
        }
        Ok(subject)
    }

    /// Prepares a transaction for reading the two sides.
    pub fn ready(&self, session: &Session) -> Result<()> {
        session.allow_large_queries();
        let header = self.header.as_deref().map(|header| session.batch(header));
        header.transpose().map(drop).map_err(|error| error.note("in `sql_header`"))
    }

    /// Preparing it also proves that it is one condition, and not further statements.
    fn check_filter(&self, session: &Session) -> Result<()> {
        let Some(filter) = &self.scope.filter else { return Ok(()) };
        let prepared =
            session.fields(&format!("select from {} where {filter}\n and true", self.source(Side::Stored)));
        prepared.map(drop).map_err(|error| {
            Diagnostic::new(error.message)
                .context(format!("cannot use the filter `{filter}`"))
                .hint("write one SQL condition on the model's columns")
        })
    }

    fn next_run(&self, job: &Job, incremental: &Incremental) -> Result<NextRun> {
        let batch = match &self.batches {
            Some(_) => Batches::next_run(job)?,
            None => compile(job, &Rendering::default())?,
        };
        let batch = self.as_written(&batch);
        let values = self.columns.iter().map(|column| column.value(Side::Expected)).join(", ");
        job.session.fields(&self.select_from(&batch, &values, &self.condition(Side::Expected)))?;
        let adds_only =
            incremental.strategy == Strategy::Append || incremental.key.is_empty() || !self.has_key;
        let predicates =
            incremental.predicates.iter().map(|predicate| format!("({predicate}\n)")).join(" and ");
        // Predicates that also read the batch cannot be judged from a stored row alone.
        let can_judge = || {
            job.session.attempt(|| job.session.fields(&self.select(Side::Stored, "", &[&predicates]))).is_ok()
        };
        let replaces = match (adds_only, predicates.is_empty()) {
            (true, _) => "false".to_owned(),
            (false, false) if can_judge() => predicates.clone(),
            (false, _) => "true".to_owned(),
        };
        Ok(NextRun { batch, replaces, merges: incremental.merges() })
    }

    pub fn is_keyless(&self) -> bool {
        !self.has_key
    }

    pub fn key_columns(&self) -> impl Iterator<Item = &Compared> {
        self.key.iter().filter_map(|position| self.columns.get(*position))
    }

    pub fn position_of(&self, written: &str) -> Option<usize> {
        let exact = self
            .columns
            .iter()
            .position(|column| column_named(written).is_some_and(|name| name.as_str() == column.name));
        exact.or_else(|| self.columns.iter().position(|column| is_called(column, written)))
    }

    /// The condition that a row is inside the window and passes the filter.
    pub fn scope_condition(&self) -> String {
        let bound = |operator, moment: Option<DateTime<Utc>>| {
            Some(format!("{} {operator} {}", self.time_column.as_ref()?, literal(&moment?.to_rfc3339())))
        };
        let filter = self.scope.filter.as_ref().map_or("true".to_owned(), |filter| format!("({filter}\n)"));
        [bound(">=", self.scope.since), bound("<", self.scope.until), Some(filter)]
            .into_iter()
            .flatten()
            .join(" and ")
    }

    /// The condition that a row is among those compared.
    pub fn condition(&self, side: Side) -> String {
        match (&self.narrowing, side) {
            (Some([narrowing, _]), Side::Stored) | (Some([_, narrowing]), Side::Expected) => {
                format!("{} and {narrowing}", self.scope_condition())
            }
            (None, _) => self.scope_condition(),
        }
    }

    fn source(&self, side: Side) -> String {
        match side {
            Side::Stored => format!("{} as {STORED_ALIAS}", self.table),
            Side::Expected => format!("({}\n) as expected", self.as_written(&self.expected)),
        }
    }

    fn as_written(&self, query: &str) -> String {
        self.contracted
            .as_ref()
            .map_or_else(|| query.to_owned(), |list| format!("select {list} from ({query}\n) as model"))
    }

    /// Selects `list` from the compared rows of one side that meet `conditions`.
    pub fn select(&self, side: Side, list: &str, conditions: &[&str]) -> String {
        let condition = self.condition(side);
        let conditions = std::iter::once(condition.as_str()).chain(conditions.iter().copied());
        format!("select {list} from {} where {}", self.source(side), conditions.format(" and "))
    }

    pub fn select_from(&self, query: &str, list: &str, condition: &str) -> String {
        format!(
            "select {list} from ({}) as incoming where {condition}",
            self.last_batch_of_each_key(query, condition)
        )
    }

    /// As [`Self::select`] for the expected rows, without those that a later batch would replace.
    pub fn select_built(&self, list: &str, conditions: &[&str]) -> String {
        self.select_from(&self.select(Side::Expected, "*", conditions), list, "true")
    }

    /// Batches are merged in order, so of a key that is in several only the last is left.
    fn last_batch_of_each_key(&self, query: &str, condition: &str) -> String {
        let Some(batch) =
            self.batches.as_ref().and_then(|batches| batches.start_of_row(self)).filter(|_| self.has_key)
        else {
            return format!("{query}\n");
        };
        let key = self.key_columns().map(|column| column.value(Side::Expected)).join(", ");
        format!(
            "select * from (
                 select *, rank() over (partition by {key} order by {batch} desc nulls last) as tidemark_recency
                 from ({query}\n) as batches where {condition}) as ranked
             where tidemark_recency = 1"
        )
    }
}

/// The model's SQL, without replacing what errors and artifacts refer to.
pub(super) fn compile(job: &Job, rendering: &Rendering) -> Result<String> {
    let compiled = job.project().compile(job.node, &job.runtime(rendering)?)?;
    Ok(compiled.sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).to_owned())
}

fn contracted(session: &Session, table: &Relation, selected: &[Field]) -> Result<String> {
    let stored = session.columns(table)?;
    let item = |field: &Field| {
        let name = Ident::new(&field.name);
        // A cast would cut a string that an insert refuses.
        match stored.iter().find(|column| column.name == name && !widen::is_text(&column.data_type)) {
            Some(column) if column.type_modifier >= 0 => format!("{name}::{} as {name}", column.data_type),
            _ => name.to_string(),
        }
    };
    Ok(selected.iter().map(item).join(", "))
}

/// The compiled SQL also shows an edited macro, and hides an edited config, but only says anything when
/// it is the same from one run to the next.
fn has_sql_changed(job: &Job, subject: &Subject, is_repeatable: bool) -> bool {
    let store = job.session.attempt(|| Store::open_existing(&job.session)).ok().flatten();
    let Some(built) = store.and_then(|store| job.session.attempt(|| store.built(&subject.table)).ok()?)
    else {
        return false;
    };
    if is_repeatable && subject.batches.is_none() {
        built.full_build_sql_hash.is_some_and(|hash| hash != hex::encode(Md5::digest(&subject.expected)))
    } else {
        built.full_build_checksum.is_some_and(|checksum| checksum != job.node.checksum)
    }
}
