//! What one comparison holds against what: the two sides, their columns, and the key.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use md5::{Digest, Md5};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::compare::{ColumnNote, Scope, Verdict};
use tidemark_store::Store;
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Field, Ident, Relation, Session, literal};

use super::microbatch::Batches;
use super::settings::{Settings, Tolerance};
use super::values::{Compared, Kind, Side};
use super::volatility::{Variation, variations};
use super::watermark;
use crate::model::column_named;
use crate::model::incremental::{Incremental, OnSchemaChange, Strategy};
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
}

/// A column that both sides have.
struct Shared<'a> {
    stored: &'a Field,
    expected: &'a Field,
}

impl Shared<'_> {
    fn compared(&self) -> Compared {
        let (stored_kind, expected_kind) = (Kind::of(self.stored.type_oid), Kind::of(self.expected.type_oid));
        let (name, kind) = (self.stored.name.clone(), stored_kind.common(expected_kind));
        Compared {
            sql: Ident::new(&name).to_string(),
            name,
            kind,
            stored_kind,
            expected_kind,
            tolerance: None,
            varies: false,
        }
    }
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
        let shared = subject.match_columns(&stored, &expected, incremental.on_schema_change)?;
        let all: Vec<Compared> = shared.iter().map(Shared::compared).collect();
        let mut varying = variations(job, &rendering, &expected)?;
        varying.extend(unstable.iter().map(|name| (name.clone(), Variation::EveryRun)));
        subject.sql_changed = has_sql_changed(job, &subject, varying.is_empty());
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
        // Compiling the long hash expressions would cost more than it saves.
        session.batch(
            "set local jit = off;
             select set_config('work_mem', '128MB', true) where pg_size_bytes(current_setting('work_mem')) < 134217728",
        )?;
        let header = self.header.as_deref().map(|header| session.batch(header));
        header.transpose().map(drop).map_err(|error| error.note("in `sql_header`"))
    }

    fn match_columns<'a>(
        &mut self,
        stored: &'a [Field],
        expected: &'a [Field],
        mode: OnSchemaChange,
    ) -> Result<Vec<Shared<'a>>> {
        if let Some(name) = expected.iter().map(|field| &field.name).duplicates().next() {
            return Err(Diagnostic::new(format!("the model selects two columns called `{name}`"))
                .hint("rename one of them"));
        }
        let named = |fields: &'a [Field], name: &str| fields.iter().find(|field| field.name == name);
        let mut note = |field: &Field, note: &str, verdict| {
            self.column_changes.push(ColumnNote { name: field.name.clone(), note: note.to_owned(), verdict });
        };
        for added in expected.iter().filter(|field| named(stored, &field.name).is_none()) {
            note(
                added,
                "is not in the table, and only a full refresh fills it for every row",
                Verdict::Drift,
            );
        }
        let mut shared = Vec::new();
        for field in stored {
            match (named(expected, &field.name), mode) {
                (Some(expected), _) => {
                    if Kind::of(expected.type_oid) != Kind::of(field.type_oid) {
                        let types = format!(
                            "is {} in the table and {} in the model",
                            field.type_name(),
                            expected.type_name()
                        );
                        note(field, &types, Verdict::Equal);
                    }
                    shared.push(Shared { stored: field, expected });
                }
                (None, OnSchemaChange::AppendNewColumns) => {
                    note(field, "has left the model, and is kept", Verdict::Equal)
                }
                (None, OnSchemaChange::SyncAllColumns) => {
                    note(field, "has left the model; the next run drops it", Verdict::Pending)
                }
                (None, _) => {
                    note(field, "has left the model, so runs fail until a full refresh", Verdict::Drift)
                }
            }
        }
        Ok(shared)
    }

    fn choose_columns(
        &mut self,
        all: &[Compared],
        settings: &Settings,
        incremental: &Incremental,
        variation: &dyn Fn(&str) -> Option<Variation>,
    ) -> Result<()> {
        let is_named = |names: &[String], column: &Compared| names.iter().any(|name| is_called(column, name));
        for name in settings.ignore.as_slice() {
            if self.column_changes.iter().all(|change| !change.name.eq_ignore_ascii_case(name)) {
                find(all, name, "meta.tidemark.compare.ignore")?;
            }
        }
        self.column_changes.retain(|change| {
            !settings.ignore.as_slice().iter().any(|name| name.eq_ignore_ascii_case(&change.name))
        });
        for column in all {
            let is_key = is_named(&incremental.key, column) || is_named(settings.key.as_slice(), column);
            let reason = match variation(&column.name) {
                Some(Variation::EveryRun) => "differs on every run",
                _ if !is_key && is_named(settings.ignore.as_slice(), column) => "is named under `ignore`",
                _ if !is_key
                    && !incremental.key.is_empty()
                    && !incremental.updates(&Ident::new(&column.name)) =>
                {
                    "is kept as first written when a row is merged"
                }
                varies => {
                    self.columns.push(Compared { varies: varies.is_some(), ..column.clone() });
                    continue;
                }
            };
            self.left_out.push(ColumnNote {
                name: column.name.clone(),
                note: reason.to_owned(),
                verdict: Verdict::Equal,
            });
        }
        if self.columns.is_empty() {
            return Err(Diagnostic::new("the table and the model have no column that can be compared")
                .hint("rebuild the table with `--full-refresh`"));
        }
        Ok(())
    }

    fn choose_key(
        &mut self,
        session: &Session,
        all: &[Compared],
        settings: &Settings,
        incremental: &Incremental,
    ) -> Result<()> {
        let (parts, origin) = match incremental.key.as_slice() {
            [] => (settings.key.as_slice(), "meta.tidemark.compare.key"),
            parts => (parts, "unique_key"),
        };
        for part in parts {
            let is_lost =
                |change: &ColumnNote| column_named(part).is_some_and(|name| name.as_str() == change.name);
            if self.position_of(part).is_none()
                && self.left_out.iter().chain(&self.column_changes).any(is_lost)
            {
                self.warnings
                    .push(format!("whole rows are compared, since the key's column {part} cannot be"));
                self.key.clear();
                break;
            }
            if self.position_of(part).is_none() {
                if column_named(part).is_some() {
                    find(all, part, origin)?;
                }
                let expression =
                    self.expression(session, part).map_err(|error| error.note(format!("in `{origin}`")))?;
                self.columns.push(expression);
            }
            self.key.extend(self.position_of(part).filter(|position| !self.key.contains(position)));
        }
        self.has_key = !self.key.is_empty();
        if !self.has_key {
            self.key = (0..self.columns.len()).collect();
        }
        Ok(())
    }

    fn expression(&self, session: &Session, sql: &str) -> Result<Compared> {
        let [stored, expected] = [Side::Stored, Side::Expected]
            .map(|side| session.fields(&format!("select ({sql}) from {}", self.source(side))));
        let kind_of =
            |fields: Vec<Field>| fields.first().map_or(Kind::Text, |field| Kind::of(field.type_oid));
        let (stored_kind, expected_kind) = (kind_of(stored?), kind_of(expected?));
        let kind = stored_kind.common(expected_kind);
        Ok(Compared {
            name: sql.to_owned(),
            sql: format!("({sql})"),
            kind,
            stored_kind,
            expected_kind,
            tolerance: None,
            varies: false,
        })
    }

    fn apply_tolerance(&mut self, settings: &Settings) -> Result<()> {
        let Some(tolerance) = &settings.tolerance else { return Ok(()) };
        if !self.has_key {
            self.warnings
                .push("the tolerance is not applied: name a `key` by which rows can be paired".to_owned());
        }
        if let Tolerance::ByColumn(amounts) = tolerance {
            for name in amounts.keys().filter(|name| self.left_out.iter().all(|column| column.name != **name))
            {
                if !find(&self.columns, name, "meta.tidemark.compare.tolerance")?.kind.is_number() {
                    return Err(Diagnostic::new(format!("`{name}` has a tolerance, but is not a number"))
                        .hint("remove it from `tolerance`"));
                }
            }
        }
        for (_, column) in
            self.columns.iter_mut().enumerate().filter(|(position, _)| !self.key.contains(position))
        {
            column.tolerance = match tolerance {
                Tolerance::All(amount) => column.kind.has_fractions().then_some(amount.0),
                Tolerance::ByColumn(amounts) => {
                    amounts.iter().find(|(name, _)| is_called(column, name)).map(|(_, amount)| amount.0)
                }
            };
        }
        Ok(())
    }

    fn choose_times(&mut self, job: &Job, all: &[Compared], settings: &Settings) -> Result<()> {
        if let Some(name) = &settings.watermark {
            find(all, name, "meta.tidemark.compare.watermark")?;
        }
        let names = self.columns.iter().map(|column| column.name.as_str()).collect_vec();
        self.watermark = watermark::watermark(job.node, &names);
        let chosen = settings
            .time_column
            .as_deref()
            .map(|name| find(all, name, "meta.tidemark.compare.time_column"))
            .transpose()?;
        if let Some(column) = chosen.filter(|column| !column.kind.is_time()) {
            return Err(Diagnostic::new(format!(
                "the `time_column` {} is not a date or a timestamp",
                column.name
            )));
        }
        let likely = [
            job.node.config.str("event_time"),
            self.layout.partitioning.as_ref().map(|by| by.column.as_str()),
            self.watermark.and_then(|position| names.get(position).copied()),
        ];
        let likely =
            likely.into_iter().flatten().filter_map(|name| self.columns.get(self.position_of(name)?));
        let found =
            chosen.into_iter().chain(likely).chain(&self.columns).find(|column| column.kind.is_time());
        self.time_column = found.map(|column| Ident::new(&column.name));
        if self.scope.has_window() && self.time_column.is_none() {
            return Err(Diagnostic::new("a window needs a date or timestamp column, and the model has none")
                .hint("limit the comparison with `--where` instead"));
        }
        Ok(())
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
            Some(batches) => batches.next_run(job)?,
            None => compile(job, &Rendering::default())?,
        };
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
            Side::Expected => format!("({}\n) as expected", self.expected),
        }
    }

    /// Selects `list` from the compared rows of one side that meet `conditions`.
    pub fn select(&self, side: Side, list: &str, conditions: &[&str]) -> String {
        let condition = self.condition(side);
        let conditions = std::iter::once(condition.as_str()).chain(conditions.iter().copied());
        format!("select {list} from {} where {}", self.source(side), conditions.format(" and "))
    }

    pub fn select_from(&self, query: &str, list: &str, condition: &str) -> String {
        format!(
            "select {list} from ({} ) as incoming where {condition}",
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

fn is_called(column: &Compared, written: &str) -> bool {
    column.name.eq_ignore_ascii_case(written) || column.name == Ident::from_sql(written).as_str()
}

fn find<'a>(columns: &'a [Compared], written: &str, setting: &str) -> Result<&'a Compared> {
    columns.iter().find(|column| is_called(column, written)).ok_or_else(|| {
        Diagnostic::new(format!("`{setting}` names `{written}`, which is not a column of the model"))
            .hint("name a column that the model selects")
            .suggest(written, columns.iter().map(|column| column.name.as_str()))
    })
}
