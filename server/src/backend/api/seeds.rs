//! Uploading a seed.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use serde::Serialize;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::seed::{Signature, Upload};
use tidemark_report::access::Caller;
use tidemark_report::seed::{Choices, Loaded, Preview, too_large};
use utoipa::ToSchema;

use super::error::{InPath, InQuery};
use super::{Answer, ApiError, Server, ask};
use crate::backend::State;
use crate::backend::seeds::{check_announced_size, receive};

const NAMED_CELLS: usize = 50;

#[derive(Serialize, ToSchema)]
pub struct SeedLoad {
    /// False for a dry run.
    loaded: bool,
    version: Option<i32>,
    relation: String,
    /// The project's files that the load writes.
    files: Vec<String>,
    rows: u64,
    /// The SQL type of each column.
    columns: BTreeMap<String, String>,
    /// Against the table as it was; null for a new seed.
    changes: Option<RowChanges>,
    /// What the reader did or noticed.
    remarks: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct RowChanges {
    added: u64,
    removed: u64,
    changed: u64,
}

#[derive(Default)]
struct Options {
    file: Option<String>,
    note: String,
    dry_run: bool,
    choices: Choices,
}

impl Options {
    fn read(query: BTreeMap<String, String>) -> Result<Self> {
        let mut options = Self::default();
        for (key, value) in query {
            match key.split_once('.').unwrap_or((&key, "")) {
                ("file", "") => options.file = Some(value),
                ("note", "") => options.note = value,
                ("dry_run", "") => {
                    options.dry_run =
                        value.parse().map_err(|_| Diagnostic::new("`dry_run` is true or false"))?;
                }
                ("type", column) => drop(options.choices.types.insert(column.to_owned(), value)),
                ("setting", name) => drop(options.choices.settings.insert(name.to_owned(), value)),
                _ => {
                    return Err(Diagnostic::new(format!("`{key}` is not a parameter of an upload"))
                        .hint("use file, note, dry_run, type.COLUMN or setting.NAME"));
                }
            }
        }
        Ok(options)
    }
}

/// Upload a seed, new or existing
///
/// Loads the table and writes a clean CSV into the project, or does neither. `type.COLUMN=SQL_TYPE` sets a
/// column's type, and `setting.NAME=VALUE` answers a question that a refusal asks.
#[utoipa::path(post, path = "/api/v1/seeds/{name}",
    params(
        ("name" = String, Path),
        ("file" = Option<String>, Query, description = "The file's own name"),
        ("note" = Option<String>, Query, description = "Kept with the version"),
        ("dry_run" = Option<bool>, Query, description = "Checks everything, and writes nothing"),
    ),
    request_body(content = String, content_type = "text/csv", description = "A CSV, TSV or .xlsx file"),
    responses((status = OK, description = "What was loaded", body = SeedLoad)))]
pub async fn upload_seed(
    state: Server,
    Extension(caller): Extension<Caller>,
    name: InPath<String>,
    query: InQuery<BTreeMap<String, String>>,
    headers: HeaderMap,
    body: Body,
) -> Answer<SeedLoad> {
    let (seed, options) = (name?.0, Options::read(query?.0)?);
    check_announced_size(&headers)
        .map_err(|diagnostic| ApiError { status: StatusCode::PAYLOAD_TOO_LARGE, diagnostic })?;
    let file = receive(body).await.map_err(|diagnostic| {
        let status =
            if diagnostic == too_large() { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::BAD_REQUEST };
        ApiError { status, diagnostic }
    })?;
    let load = move |state: &State| {
        let file_name = options.file.unwrap_or_else(|| format!("{seed}.csv"));
        let upload = Upload {
            seed: &seed,
            file: file.path(),
            file_name: &file_name,
            choices: &options.choices,
            is_exact: false,
        };
        let engine = state.workspace.engine();
        if options.dry_run {
            let preview = upload.preview(&engine);
            return if preview.can_load() { Ok(summary(preview)) } else { Err(refusal(&preview)) };
        }
        match upload.load(&engine, Signature { author: &caller.name, note: &options.note }, None)? {
            Loaded::Done { version, preview, afterwards } => {
                // The load stands even if another file is broken; the pages show that error.
                drop(state.workspace.reload());
                let mut load = SeedLoad { loaded: true, version, ..summary(*preview) };
                load.remarks.extend(afterwards.map(|error| error.message));
                Ok(load)
            }
            Loaded::Blocked(preview) => Err(refusal(&preview)),
            Loaded::Outdated(_) => {
                Err(Diagnostic::new("someone changed the seed during the upload").hint("send it again"))
            }
        }
    };
    Ok(Json(ask(&state, load).await?))
}

fn summary(preview: Preview) -> SeedLoad {
    SeedLoad {
        loaded: false,
        version: None,
        relation: preview.relation,
        files: preview.files,
        rows: preview.rows,
        columns: preview.columns.into_iter().map(|column| (column.name, column.data_type)).collect(),
        changes: preview.changes.map(|rows| RowChanges {
            added: rows.added,
            removed: rows.removed,
            changed: rows.changed,
        }),
        remarks: preview.remarks.into_iter().map(|remark| remark.text).collect(),
    }
}

fn refusal(preview: &Preview) -> Diagnostic {
    let questions = preview.questions.iter().map(|question| {
        let answers = question
            .answers
            .iter()
            .map(|answer| format!("`setting.{}={}` ({})", question.setting, answer.value, answer.meaning));
        format!("{} Add {}.", question.text, answers.collect::<Vec<_>>().join(" or "))
    });
    let cells = preview.bad_cells.first.iter().take(NAMED_CELLS).map(ToString::to_string);
    let failed = preview.tests.iter().filter(|test| test.status.is_failure());
    let tests = failed.map(|test| format!("the test {} fails on the new rows", test.name));
    let reasons = preview.errors.iter().map(ToString::to_string).chain(questions).chain(cells).chain(tests);
    reasons.fold(Diagnostic::new("the file cannot be loaded, and nothing was written"), Diagnostic::note)
}
