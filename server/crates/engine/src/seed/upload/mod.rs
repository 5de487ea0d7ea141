//! Puts a file from anywhere into a seed: its table, its file in the project, and its history.

mod changes;
mod draft;
mod journal;
mod plan;
mod properties;
mod trial;

use std::io::Read;
use std::path::Path;

use fs_err::File;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::Node;
use tidemark_report::seed::{Choices, Loaded, Preview};
use tidemark_sheet::Table;
use tidemark_store::Store;
use tidemark_store::seeds::NewVersion;

pub(super) use self::journal::Journal;
use self::plan::{Plan, Ready};
use super::{file, load};
use crate::{Engine, Job};

const OUTDATED: &str = "SeedChanged";
const MAX_NOTE_CHARS: usize = 500;

pub struct Upload<'a> {
    /// The name of an existing seed or of a new one.
    pub seed: &'a str,
    /// CSV, TSV or .xlsx, whatever it is called.
    pub file: &'a Path,
    /// What messages call the file.
    pub file_name: &'a str,
    pub choices: &'a Choices,
    /// The columns are not matched to the seed's present ones, as when a version is restored.
    pub is_exact: bool,
}

/// Who loads an upload, and why.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub author: &'a str,
    pub note: &'a str,
}

impl Upload<'_> {
    /// Writes nothing. Whatever stands in the way of a load is in the preview.
    pub fn preview(&self, engine: &Engine) -> Preview {
        Plan::of(engine, self).preview
    }

    /// Changes the table and the project's files, both or neither. With the `state` of an earlier
    /// preview, it does so only if the seed is still as it was then.
    pub fn load(&self, engine: &Engine, signature: Signature<'_>, state: Option<&str>) -> Result<Loaded> {
        if signature.note.chars().count() > MAX_NOTE_CHARS || signature.note.contains('\0') {
            return Err(Diagnostic::new(format!("a note is text of at most {MAX_NOTE_CHARS} characters")));
        }
        let journal = Journal::lock(&engine.project)?;
        journal.settle(&engine.session())?;
        let Plan { preview, ready } = Plan::of(engine, self);
        if !preview.state.is_empty() && state.is_some_and(|state| state != preview.state) {
            return Ok(Loaded::Outdated(preview.into()));
        }
        let Some(ready) = ready.filter(|_| preview.can_load()) else {
            return Ok(Loaded::Blocked(preview.into()));
        };
        let mut version = None;
        let written = write(&journal, &ready, &preview.state, signature, &mut version);
        let afterwards = match (journal.settle(&engine.session()), written) {
            (Ok(true), Err(error)) => Some(error),
            (_, Err(error)) if error.has_code(OUTDATED) => {
                return Ok(Loaded::Outdated(self.preview(engine).into()));
            }
            (_, Err(error)) | (Err(error), _) => return Err(error),
            (Ok(_), Ok(())) => None,
        };
        Ok(Loaded::Done { version, preview: preview.into(), afterwards })
    }
}

/// An error may also come after the commit, from a hook that runs outside the transaction.
fn write(
    journal: &Journal<'_>,
    Ready { before, after, clean }: &Ready,
    state: &str,
    signature: Signature<'_>,
    version: &mut Option<i32>,
) -> Result<()> {
    let job = after.engine.job(after.node());
    job.session.ensure_schemas([&job.relation().schema])?;
    // A pre-hook may change the table itself; such a seed is checked only just before its lock.
    let is_as_previewed = || Ok::<_, Diagnostic>(plan::state_of(&job.for_node(before.node()))? == state);
    let has_pre_hooks = !job.node.config.pre_hooks().is_empty();
    job.write(|| {
        if !has_pre_hooks && !is_as_previewed()? {
            return Err(Diagnostic::new("the seed has changed").code(OUTDATED));
        }
        load::load(&job, &clean.sheet)?;
        if let Some(store) = job.store() {
            if !before.is_new {
                keep_present_file(&store, &job.for_node(before.node()))?;
            }
            *version = Some(add_version(&store, job.node, clean.file.path(), Some(&clean.sheet), signature)?);
        }
        let mut rows = File::open(clean.file.path())?;
        let mut properties = after.properties.as_ref().map(|(path, text)| (path, text.as_bytes()));
        let mut files: Vec<(&str, &mut dyn Read)> = vec![(&job.node.file.path, &mut rows)];
        if let Some((path, text)) = &mut properties {
            files.push((path, text));
        }
        journal.prepare(&job.session, &mut files)
    })
}

/// A file that came from git or an editor becomes a version before it is replaced, so that it can be restored.
fn keep_present_file(store: &Store, job: &Job<'_>) -> Result<()> {
    let path = job.node.file.absolute_path();
    let latest = store.seed_versions(&job.relation())?.into_iter().next();
    if latest.map(|version| version.checksum) == file::checksum(&path)? {
        return Ok(());
    }
    let signature = Signature { author: "", note: "The project's file before the next upload" };
    add_version(store, job.node, &path, file::read(job.node).ok().as_ref(), signature).map(drop)
}

fn add_version(
    store: &Store,
    node: &Node,
    path: &Path,
    sheet: Option<&Table>,
    signature: Signature<'_>,
) -> Result<i32> {
    let mut choices = file::choices_of(node);
    for column in sheet.iter().flat_map(|sheet| &sheet.columns) {
        // An empty type, so that a type declared later does not apply to this version.
        choices.types.entry(column.name.clone()).or_default();
    }
    let version = NewVersion {
        author: signature.author,
        note: signature.note.trim(),
        rows: sheet.map_or(0, |sheet| sheet.row_count),
        bytes: fs_err::metadata(path)?.len(),
        checksum: &file::checksum(path)?.unwrap_or_default(),
        choices: &choices,
    };
    store.add_seed_version(&crate::relation_of(node), &version, &mut File::open(path)?)
}
