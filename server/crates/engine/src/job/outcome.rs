//! How a job ended, and where in the user's SQL it failed.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::Serialize;
use tidemark_diagnostic::{Diagnostic, Place, Result, Statement, secrets};
use tidemark_project::NodeKind;
use tidemark_report::run::{NodeResult, Status};
use tidemark_warehouse::sqlstate;

use super::Job;

/// The default is a plain success.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    pub message: Option<String>,
    pub rows: Option<u64>,
    pub failures: Option<i64>,
    /// For a node that did part of its work and still failed.
    pub error: Option<Diagnostic>,
    pub detail: Option<serde_json::Value>,
}

impl Default for Outcome {
    fn default() -> Self {
        Self { status: Status::Success, message: None, rows: None, failures: None, error: None, detail: None }
    }
}

impl Outcome {
    /// `message` is one line, such as `SELECT 120`.
    pub fn success(message: impl Into<String>, rows: Option<u64>) -> Self {
        Self { message: Some(message.into()), rows, ..Self::default() }
    }

    pub fn skipped() -> Self {
        Self { status: Status::Skipped, ..Self::default() }
    }

    pub fn with_detail(self, detail: &impl Serialize) -> Self {
        Self { detail: serde_json::to_value(detail).ok(), ..self }
    }

    pub fn with_error(self, status: Status, error: Diagnostic) -> Self {
        Self { status, error: Some(error), ..self }
    }
}

impl Job<'_> {
    pub(crate) fn conclude(
        self,
        outcome: Result<Outcome>,
        started_at: DateTime<Utc>,
        thread: usize,
    ) -> NodeResult {
        let node = self.node;
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(error) if error.has_code(sqlstate::CANCELLED) && self.session.warehouse().is_cancelled() => {
                Outcome { message: Some("cancelled".into()), ..Outcome::skipped() }
            }
            Err(error) if node.kind == NodeKind::Source => {
                Outcome::default().with_error(Status::RuntimeError, error)
            }
            Err(error) => Outcome::default().with_error(Status::Error, error),
        };
        let error = outcome.error.map(|error| self.locate(error));
        let mask = |text: &str| secrets::mask(text).into_owned();
        NodeResult {
            unique_id: node.unique_id.clone(),
            name: node.label(),
            kind: node.kind.to_string(),
            status: outcome.status,
            started_at,
            finished_at: Utc::now(),
            thread,
            message: outcome.message.as_deref().map(mask),
            rows: outcome.rows,
            failures: outcome.failures,
            error,
            compiled_sql: self.compiled.lock().as_deref().map(mask),
            relation: node.has_relation().then(|| mask(&node.relation.to_string())),
            detail: outcome.detail,
        }
    }

    /// Points a database error into the compiled SQL, and any other error without a place at the node.
    pub fn locate(&self, mut error: Diagnostic) -> Diagnostic {
        let Some(statement) = error.statement.take() else { return error.or_at(|| self.node.place()) };
        let Statement { sql, offset } = *statement;
        let compiled = self.compiled.lock().clone().filter(|compiled| !compiled.trim().is_empty());
        let inside = compiled.as_deref().and_then(|compiled| {
            let start =
                sql.match_indices(compiled).map(|(at, _)| at).take_while(|at| *at <= offset).last()?;
            // A query that ends too soon is noticed at whatever follows it.
            let overshoot = sql.get(start + compiled.len()..offset).unwrap_or_default();
            overshoot.trim().is_empty().then(|| (compiled, offset - start))
        });
        let Some((compiled, offset)) = inside else {
            let line = Place::at_offset("", &sql, offset).split_excerpt().unwrap_or_default();
            return error
                .note(format!("near: {}{}{}", line.0.trim_start(), line.1, line.2))
                .or_at(|| self.node.place());
        };
        let settings = self.project().settings();
        let folder = settings.target_path.trim_prefix(self.project().root());
        let file = folder.join("compiled").join(self.node.artifact_path());
        let place = Place::at_offset(file.display(), compiled, offset);
        let origin = self.source_line(&place).map_or_else(
            || Place::file(&self.node.file.shown_path),
            |line| Place::line(&self.node.file.shown_path, line),
        );
        error.at(place).note(format!("compiled from {origin}"))
    }

    /// The one line of the node's own file that reads like the faulty one, or else holds its word.
    fn source_line(&self, place: &Place) -> Option<usize> {
        let (_, word, _) = place.split_excerpt()?;
        let only = |text: &str| {
            self.node
                .file
                .text
                .lines()
                .positions(|line| !text.is_empty() && line.contains(text))
                .exactly_one()
                .ok()
        };
        only(place.excerpt.as_deref()?.trim()).or_else(|| only(&word)).map(|line| line + 1)
    }
}
