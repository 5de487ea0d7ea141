//! Works out everything that an upload would do, and leaves nothing behind.

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tidemark_diagnostic::{Diagnostic, Result, closest};
use tidemark_report::seed::{MAX_UPLOAD_BYTES, Preview, PreviewColumn, Remark, too_large};
use tidemark_sheet::{KnownColumn, Options, Table};
use tidemark_warehouse::{Isolation, Session, args, swap};

use super::draft::{Clean, Draft};
use super::{Upload, changes, trial};
use crate::seed::load::{self, Shape};
use crate::seed::{cells, dependents, file};
use crate::{Engine, Job};

const FIRST_ROWS: u64 = 20;

pub(super) struct Plan {
    pub preview: Preview,
    /// What to write, unless the file could not be read to the end.
    pub ready: Option<Ready>,
}

pub(super) struct Ready {
    pub before: Draft,
    pub after: Draft,
    pub clean: Clean,
}

impl Plan {
    pub fn of(engine: &Engine, upload: &Upload<'_>) -> Self {
        let mut preview = Preview { seed: upload.seed.to_owned(), ..Preview::default() };
        let ready = work_out(engine, upload, &mut preview).unwrap_or_else(|error| {
            preview.errors.push(error);
            None
        });
        Self { preview, ready }
    }
}

fn work_out(engine: &Engine, upload: &Upload<'_>, preview: &mut Preview) -> Result<Option<Ready>> {
    if fs_err::metadata(upload.file)?.len() > MAX_UPLOAD_BYTES {
        return Err(too_large());
    }
    let draft = Draft::of(engine, upload.seed)?;
    let node = draft.node();
    preview.is_new = draft.is_new;
    preview.relation = crate::relation_of(node).label();
    preview.dependents = dependents(&draft.engine.project, node);
    let sheet = {
        let job = draft.engine.job(node);
        preview.state = state_of(&job)?;
        let sheet = read(&job.session, &draft, upload)?;
        describe(&job, &sheet, preview)?;
        preview.remarks.extend(unused_choices(upload, &sheet));
        if draft.is_new {
            spare_stranger(&job)?;
        }
        sheet
    };
    if !preview.can_load() {
        return Ok(None);
    }
    let (after, clean) = draft.adopt(&sheet)?;
    let node = after.node();
    preview.files = [&node.file.path]
        .into_iter()
        .chain(after.properties.as_ref().map(|(path, _)| path))
        .cloned()
        .collect();
    rehearse(&after.engine.job(node), &clean.sheet, preview)?;
    Ok(Some(Ready { before: draft, after, clean }))
}

/// Reads the upload with the seed's present columns and types, and the uploader's choices above those.
fn read(session: &Session, draft: &Draft, upload: &Upload<'_>) -> Result<Table> {
    let mut choices = upload.choices.clone();
    let mut configured = file::choices_of(draft.node()).types;
    for (column, data_type) in &choices.types {
        if configured.remove(column).as_ref() != Some(data_type) && !data_type.is_empty() {
            check_type(session, column, data_type)?;
        }
    }
    choices.types.extend(configured);
    let mut options = Options::new(&choices)?;
    if !upload.is_exact
        && !draft.is_new
        && let Ok(present) = file::read(draft.node())
    {
        let known = |column: tidemark_sheet::Column| {
            let keeps_type = column.filled > 0 && !choices.types.contains_key(&column.name);
            KnownColumn { name: column.name, data_type: keeps_type.then_some(column.data_type) }
        };
        options.known_columns = present.columns.into_iter().map(known).collect();
    }
    Table::read(upload.file, upload.file_name, &options)
}

/// No error, since a type may have been chosen before another sheet or separator was.
fn unused_choices<'a>(upload: &'a Upload<'_>, sheet: &'a Table) -> impl Iterator<Item = Remark> {
    let names = || sheet.columns.iter().map(|column| column.name.as_str());
    let chosen = upload.choices.types.iter().filter(|(_, data_type)| !data_type.is_empty());
    chosen.filter(move |(column, _)| !names().contains(&column.as_str())).map(move |(column, data_type)| {
        let guess = closest(column, names()).map_or_default(|name| format!(" Did you mean `{name}`?"));
        Remark::caution(format!("There is no column `{column}` to give the type {data_type}.{guess}"))
    })
}

/// A chosen type goes into SQL and into YAML, so it must be the name of a type and nothing else.
fn check_type(session: &Session, column: &str, data_type: &str) -> Result<()> {
    let is_plain = data_type.chars().all(|c| c.is_ascii_alphanumeric() || " _.,()[]".contains(c));
    let is_type = || session.fetch_one("select to_regtype($1) is not null", args![data_type]);
    match is_plain.then(is_type) {
        Some(Ok((true,))) => Ok(()),
        Some(Err(error)) if error.code.as_deref().is_some_and(|code| code.starts_with("08")) => Err(error),
        _ => Err(Diagnostic::new(format!(
            "`{data_type}`, chosen for column `{column}`, is not a PostgreSQL type"
        ))
        .hint("choose one such as text, integer, numeric(10,2) or date")),
    }
}

fn describe(job: &Job<'_>, sheet: &Table, preview: &mut Preview) -> Result<()> {
    let shape = Shape::of(&job.session, job.node, sheet)?;
    let present = job.session.columns(&job.relation())?;
    let types = cells::canonical(&job.session, shape.0.iter().map(|(_, data_type)| data_type.as_str()))?;
    for ((column, (name, _)), data_type) in sheet.columns.iter().zip(&shape.0).zip(types) {
        name.check_length().map_err(|error| error.hint("shorten the column's heading"))?;
        preview.columns.push(PreviewColumn {
            name: column.name.clone(),
            data_type,
            present_type: present.iter().find(|old| old.name == *name).map(|old| old.data_type.clone()),
            empty_cells: sheet.row_count - column.filled,
        });
    }
    let dropped = present.iter().filter(|old| shape.0.iter().all(|(name, _)| *name != old.name));
    preview.dropped_columns = dropped.map(|old| old.name.as_str().to_owned()).collect();
    preview.layout = sheet.layout.clone();
    preview.remarks.clone_from(&sheet.remarks);
    preview.questions.clone_from(&sheet.questions);
    preview.rows = sheet.row_count;
    preview.first_rows = file::rows_of(sheet, 0, FIRST_ROWS)?;
    preview.bad_cells = sheet.ragged.clone();
    if sheet.questions.is_empty() {
        let refused = cells::refused(&job.session, sheet)?;
        preview.bad_cells.count += refused.count;
        preview.bad_cells.first.extend(refused.first);
        preview.bad_cells.first.sort_by_key(|cell| cell.line);
    }
    if sheet.row_count == 0 && preview.bad_cells.count == 0 {
        preview
            .remarks
            .insert(0, Remark::caution("The file has column names but no rows, so the table will be empty."));
    }
    Ok(())
}

/// A new seed must not take the place of a table that is someone else's.
fn spare_stranger(job: &Job<'_>) -> Result<()> {
    let target = job.relation();
    let was_seed = || {
        let built = tidemark_store::Store::open_existing(&job.session)?.map(|store| store.built(&target));
        Ok::<_, Diagnostic>(
            built.transpose()?.flatten().is_some_and(|built| built.unique_id == job.node.unique_id),
        )
    };
    if job.session.kind_of(&target)?.is_none() || was_seed()? {
        return Ok(());
    }
    Err(Diagnostic::new(format!("the database already has a table {}, which is not a seed", target.label()))
        .hint("choose another name"))
}

/// Loads the rows beside the seed's table, compares and tests them, and undoes it all.
fn rehearse(job: &Job<'_>, sheet: &Table, preview: &mut Preview) -> Result<()> {
    let (session, target) = (&job.session, job.relation());
    let staged = swap::scratch_name(&target, "upload");
    session.rehearse(Isolation::ReadCommitted, || {
        let shape = Shape::of(session, job.node, sheet)?;
        session.ensure_schemas([&target.schema])?;
        session.batch(&format!("create unlogged table {staged} ({})", shape.definitions()))?;
        let rows = load::fill(job, &staged, sheet)?;
        session.allow_large_queries();
        session.glance_at(&staged, &[])?;
        let present = session.columns(&target)?;
        if !present.is_empty() {
            preview.changes = Some(changes::between(job, &staged, rows, &present)?);
        }
        preview.tests = trial::run_tests(job, &staged);
        Ok(())
    })
}

/// Changes whenever the seed's file, its properties or its table do.
pub(super) fn state_of(job: &Job<'_>) -> Result<String> {
    let (session, target, node) = (&job.session, job.relation(), job.node);
    let columns = session.columns(&target)?;
    let sql = format!("select count(*), sum(hashtextextended(row(seed.*)::text, 0)) from {target} as seed");
    let rows = if columns.is_empty() { Vec::new() } else { session.query(&sql)?.rows };
    let columns = columns.iter().map(|column| (column.name.as_str(), &column.data_type)).collect_vec();
    let found = serde_json::json!([
        file::checksum(&node.file.absolute_path())?,
        file::choices_of(node),
        columns,
        rows
    ]);
    Ok(hex::encode(Sha256::digest(found.to_string())))
}
