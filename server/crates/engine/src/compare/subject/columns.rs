//! Decides which columns are compared, and which are the key, the watermark and the time.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::compare::{ColumnNote, Verdict};
use tidemark_warehouse::{Field, Ident, Session};

use super::Subject;
use crate::Job;
use crate::compare::settings::{Settings, Tolerance};
use crate::compare::values::{Compared, Kind, Side};
use crate::compare::volatility::Variation;
use crate::compare::watermark;
use crate::model::column_named;
use crate::model::incremental::{Incremental, OnSchemaChange};

impl Subject {
    /// The columns that both sides have. The others are noted as changes.
    pub(super) fn match_columns<'a>(
        &mut self,
        stored: &'a [Field],
        expected: &'a [Field],
        mode: OnSchemaChange,
    ) -> Result<Vec<Compared>> {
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
                    let (name, kinds) =
                        (field.name.clone(), [field, expected].map(|side| Kind::of(side.type_oid)));
                    shared.push(Compared::new(Ident::new(&name).to_string(), name, kinds));
                }
                (None, OnSchemaChange::AppendNewColumns) => {
                    note(field, "has left the model, and is kept", Verdict::Equal);
                }
                (None, OnSchemaChange::SyncAllColumns) => {
                    note(field, "has left the model; the next run drops it", Verdict::Pending);
                }
                (None, _) => {
                    note(field, "has left the model, so runs fail until a full refresh", Verdict::Drift);
                }
            }
        }
        Ok(shared)
    }

    pub(super) fn choose_columns(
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

    pub(super) fn choose_key(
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
        Ok(Compared::new(format!("({sql})"), sql.to_owned(), [kind_of(stored?), kind_of(expected?)]))
    }

    pub(super) fn apply_tolerance(&mut self, settings: &Settings) -> Result<()> {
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

    pub(super) fn choose_times(&mut self, job: &Job, all: &[Compared], settings: &Settings) -> Result<()> {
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
}

pub(super) fn is_called(column: &Compared, written: &str) -> bool {
    column.name.eq_ignore_ascii_case(written) || column.name == Ident::from_sql(written).as_str()
}

fn find<'a>(columns: &'a [Compared], written: &str, setting: &str) -> Result<&'a Compared> {
    columns.iter().find(|column| is_called(column, written)).ok_or_else(|| {
        Diagnostic::new(format!("`{setting}` names `{written}`, which is not a column of the model"))
            .hint("name a column that the model selects")
            .suggest(written, columns.iter().map(|column| column.name.as_str()))
    })
}
