//! A snapshot's table: its shape, and SQL that reads its versions.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::dialect::Layout;
use tidemark_warehouse::{Column, Ident, Relation, Session, literal};

use super::clock::{Clock, RunTime};
use super::fingerprint::Fingerprint;
use super::keys::KeyMatch;
use super::settings::Settings;
use crate::Job;

pub(super) struct Table {
    pub session: Session,
    pub relation: Relation,
    pub layout: Layout,
    pub settings: Settings,
    pub columns: Vec<Column>,
    pub clock: Clock,
    /// What a query reads: the relation, or a subquery that shows it as it is about to become.
    pub rows: String,
    /// The text of `dbt_valid_to_current`.
    pub open_marker: Option<String>,
    /// Markers that were configured before, and that open versions still carry.
    pub former_markers: Vec<String>,
}

impl Table {
    /// `None` until the first run.
    pub fn find(job: &Job<'_>) -> Result<Option<Self>> {
        let settings = Settings::of(job)?;
        let Some(columns) = stored_columns(job, &settings)? else { return Ok(None) };
        let layout = Layout::of(&job.session, &job.relation())?;
        Self::new(job, settings, layout, columns, &RunTime::read(job)?).map(Some)
    }

    pub fn require(job: &Job<'_>) -> Result<Self> {
        Self::find(job)?.ok_or_else(|| {
            Diagnostic::new(format!("the snapshot `{}` has no history yet", job.node.name))
                .hint(format!("run `tidemark snapshot --select {}`", job.node.name))
        })
    }

    pub fn new(
        job: &Job<'_>,
        settings: Settings,
        layout: Layout,
        columns: Vec<Column>,
        time: &RunTime,
    ) -> Result<Self> {
        let (session, relation) = (job.session.clone(), job.relation());
        let clock = Clock::new(&session, type_of(&columns, &settings.meta.valid_from), time)?;
        let marker = settings.valid_to_current.as_ref().map(|marker| {
            let sql = format!("select ({marker}\n)::{}", type_of(&columns, &settings.meta.valid_to));
            session.query(&sql).map_err(|error| error.note("in `dbt_valid_to_current`"))
        });
        let open_marker = marker.transpose()?.and_then(|found| found.text(0, 0).map(str::to_owned));
        let rows = relation.to_string();
        Ok(Self {
            session,
            relation,
            layout,
            settings,
            columns,
            clock,
            rows,
            open_marker,
            former_markers: Vec::new(),
        })
    }

    /// A far-future end at which no version starts can only be an earlier `dbt_valid_to_current`.
    pub fn find_former_markers(&mut self) -> Result<()> {
        let (from, to) = (self.settings.meta.valid_from.to_string(), self.settings.meta.valid_to.to_string());
        let (starts_ahead, ends_ahead) = (self.clock.is_future(&from), self.clock.is_future(&to));
        let (rows, is_open, data_type) = (&self.rows, self.is_open(), &self.clock.data_type);
        let ends = self.session.query(&format!(
            "select distinct {to} from {rows} as history where {ends_ahead} and not {starts_ahead} and not {is_open}"
        ))?;
        if !ends.rows.is_empty() {
            let sql =
                format!("select distinct {from}::{data_type} from {rows} as history where {starts_ahead}");
            let starts: std::collections::HashSet<_> = self.session.query(&sql)?.rows.into_iter().collect();
            self.former_markers =
                ends.rows.into_iter().filter(|end| !starts.contains(end)).flatten().flatten().collect();
        }
        Ok(())
    }

    pub fn type_of(&self, name: &Ident) -> &str {
        type_of(&self.columns, name)
    }

    /// The columns that came from the source.
    pub fn values(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !self.settings.meta.contains(&column.name))
    }

    pub fn has_deletion_flag(&self) -> bool {
        self.columns.iter().any(|column| column.name == self.settings.meta.is_deleted)
    }

    /// The `dbt_valid_to` of an open version.
    pub fn open_value(&self) -> String {
        let marker = self.open_marker.as_deref().map_or("null".into(), literal);
        format!("{marker}::{}", self.type_of(&self.settings.meta.valid_to))
    }

    /// Never NULL.
    pub fn is_open(&self) -> String {
        let valid_to = &self.settings.meta.valid_to;
        let markers = self.open_marker.iter().chain(&self.former_markers);
        let marked: String =
            markers.map(|marker| [" or ", &valid_to.to_string(), " = ", &literal(marker)].concat()).collect();
        format!("({valid_to} is null{marked})")
    }

    /// Whether a version is the marker row of a deletion. Never NULL.
    pub fn is_deletion(&self) -> String {
        if !self.has_deletion_flag() {
            return "false".into();
        }
        format!("({}::text in ('True', 'true', 'TRUE')) is true", self.settings.meta.is_deleted)
    }

    /// A subquery of the versions that meet `condition`, with a column for every key.
    pub fn versions(&self, condition: &str) -> String {
        self.versions_with("", condition)
    }

    /// `extra` lists further columns, each after a comma.
    pub fn versions_with(&self, extra: &str, condition: &str) -> String {
        let (keys, rows) = (self.settings.key_expressions(), &self.rows);
        format!("(select *{keys}{extra} from {rows} as history where {condition})")
    }

    /// Whether `rows` are the table's own, with their system columns.
    pub fn shows_stored_rows(&self) -> bool {
        self.rows == self.relation.to_string() && self.layout.dialect().has_row_addresses()
    }

    /// For joins in which any key may have a NULL.
    pub fn any_key_match(&self) -> KeyMatch {
        let keys = &self.settings.keys;
        let distributed_by = self.layout.dialect().join_column();
        KeyMatch::new(keys, |at| keys.get(at).map(|key| &key.name) != distributed_by)
    }

    /// For joins with the keys in `rows`.
    pub fn key_match_for(&self, rows: &Relation) -> Result<KeyMatch> {
        let tests = self.settings.keys.iter().map(|key| format!("bool_or({} is null)", key.name)).join(", ");
        let found = self.session.query(&format!("select {tests} from {rows}"))?;
        Ok(KeyMatch::new(&self.settings.keys, |at| found.is_true(0, at)))
    }

    pub fn count(&self, condition: &str) -> Result<u64> {
        self.session
            .query(&format!("select count(*) from {} as history where {condition}", self.rows))?
            .parse(0, 0)
    }

    /// Until the transaction ends, also against other tools. Readers are not held up.
    pub fn keep_writers_out(&self) -> Result<()> {
        self.session.batch(&format!("lock {} in share row exclusive mode", self.relation)).map(drop)
    }

    /// Changes with every write to the table.
    pub fn token(&self) -> Result<String> {
        Fingerprint::read(&self.session, &self.relation)?.token(self)
    }

    /// Counts no further than `most`, which on a large table is much quicker.
    pub fn count_up_to(&self, most: u64, condition: &str) -> Result<u64> {
        let rows = format!("select 1 from {} as history where {condition} limit {most}", self.rows);
        self.session.query(&format!("select count(*) from ({rows}) as counted"))?.parse(0, 0)
    }
}

fn type_of<'a>(columns: &'a [Column], name: &Ident) -> &'a str {
    columns.iter().find(|column| column.name == *name).map_or("text", |column| &column.data_type)
}

/// `None` if there is no table. Whatever else stands in its place is refused, and never replaced.
pub(super) fn stored_columns(job: &Job<'_>, settings: &Settings) -> Result<Option<Vec<Column>>> {
    let relation = job.relation();
    let Some(kind) = job.session.kind_of(&relation)? else { return Ok(None) };
    let not_a_snapshot = |reason: String| Diagnostic::new(format!("{} {reason}", relation.label()));
    if !kind.is_table() {
        return Err(not_a_snapshot(format!("is a {}, and a snapshot needs a table", kind.keyword()))
            .hint("drop it, or give the snapshot another name or schema"));
    }
    let columns = job.session.columns(&relation)?;
    let is_missing = |name: &&Ident| columns.iter().all(|column| column.name != **name);
    let missing = settings.meta.required().filter(is_missing).join(", ");
    if !missing.is_empty() {
        return Err(not_a_snapshot(format!("is not this snapshot's table: it is missing {missing}"))
            .hint("make `snapshot_meta_column_names` match its columns, or give the snapshot another name"));
    }
    let key_columns = settings.keys.iter().filter(|key| key.expression.is_none()).map(|key| &key.name);
    if let Some(key) = key_columns.into_iter().find(is_missing) {
        return Err(not_a_snapshot(format!(
            "has no column {key}, so its versions cannot be matched by that key"
        ))
        .hint("add the column to the table and fill it, or restore the `unique_key`"));
    }
    Ok(Some(columns))
}

/// `value` in a form that can be compared. Some types have no equality, and some a misleading one.
pub(super) fn comparable(value: &str, data_type: &str) -> String {
    const AS_THEY_ARE: [&str; 16] = [
        "bigint",
        "boolean",
        "bytea",
        "character",
        "citext",
        "date",
        "double",
        "integer",
        "interval",
        "jsonb",
        "numeric",
        "real",
        "smallint",
        "text",
        "timestamp",
        "uuid",
    ];
    let family = data_type.split([' ', '(', '[']).next().and_then(|name| name.rsplit('.').next());
    if family.is_some_and(|family| AS_THEY_ARE.contains(&family)) {
        value.to_owned()
    } else {
        format!("{value}::text")
    }
}

/// Whether `column` differs between two rows.
pub(super) fn differs(column: &Column, left: &str, right: &str) -> String {
    let [left, right] =
        [left, right].map(|alias| comparable(&format!("{alias}.{}", column.name), &column.data_type));
    format!("{left} is distinct from {right}")
}

/// Conditions joined by `or`.
pub(super) fn any(conditions: impl IntoIterator<Item = String>) -> String {
    format!("({})", conditions.into_iter().chain(["false".into()]).join(" or "))
}
