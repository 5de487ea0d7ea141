//! Makes the project's files change exactly when the table does.
//!
//! New files wait under hidden names, and a journal names the transaction that they belong to. Whoever
//! comes next, even after a crash, asks PostgreSQL how it ended and moves them into place or removes them.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use fs_err::File;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_project::Project;
use tidemark_warehouse::{Session, args};

use crate::seed::file::checksum;

#[derive(Serialize, Deserialize)]
struct Entry {
    database: String,
    transaction: String,
    /// Each path from the project's root, and the checksum of what it replaces.
    files: Vec<(String, Option<String>)>,
}

/// While it lives, nobody else uploads to the project.
pub(in crate::seed) struct Journal<'a> {
    project: &'a Project,
    _lock: File,
}

fn journal_path(project: &Project) -> PathBuf {
    project.root().join(super::draft::seed_folder(project)).join(".upload.json")
}

fn waiting_path(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.upload", path.file_name().unwrap_or_default().display()))
}

fn database_of(project: &Project) -> String {
    let target = project.target();
    format!("{}:{}/{}", target.host, target.port, target.database)
}

impl<'a> Journal<'a> {
    pub fn lock(project: &'a Project) -> Result<Self> {
        let lock = File::open(project.root())?;
        lock.file().lock()?;
        Ok(Self { project, _lock: lock })
    }

    /// Finishes an upload that was interrupted, if there is one.
    pub fn recover(project: &Project, session: &Session) -> Result<()> {
        if journal_path(project).exists() {
            Journal::lock(project)?.settle(session).map(drop)
        } else {
            Ok(())
        }
    }

    /// Call it last in the transaction, and [`Self::settle`] after that has ended.
    pub fn prepare(&self, session: &Session, files: &mut [(&str, &mut dyn Read)]) -> Result<()> {
        let (root, journal) = (self.project.root(), journal_path(self.project));
        let (transaction,) = session.fetch_one("select pg_current_xact_id()::text", args![])?;
        let replaced = files.iter().map(|(path, _)| Ok(((*path).to_owned(), checksum(&root.join(path))?)));
        let entry = Entry {
            database: database_of(self.project),
            transaction,
            files: replaced.collect::<Result<_>>()?,
        };
        write_durably(&journal, &mut &*serde_json::to_vec(&entry).context("cannot write the journal")?)?;
        for (path, content) in files {
            let path = root.join(path);
            write_durably(&waiting_path(&path), content)?;
            if let Ok(old) = fs_err::metadata(&path) {
                fs_err::set_permissions(waiting_path(&path), old.permissions())?;
            }
        }
        Ok(())
    }

    /// Returns whether there was an upload and it had been committed.
    pub fn settle(&self, session: &Session) -> Result<bool> {
        let journal = journal_path(self.project);
        let bytes = match fs_err::read(&journal) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            other => other?,
        };
        // A journal that was only half written belongs to a transaction that never reached its commit.
        let Ok(entry) = serde_json::from_slice::<Entry>(&bytes) else {
            return Ok(fs_err::remove_file(&journal).map(|()| false)?);
        };
        let is_committed = self.outcome(session, &entry)?;
        for (path, replaced) in &entry.files {
            let path = self.project.root().join(path);
            let waiting = waiting_path(&path);
            // A file that someone has edited since is newer than the upload.
            if waiting.exists() && is_committed && checksum(&path)? == *replaced {
                fs_err::rename(waiting, path)?;
            } else if waiting.exists() {
                fs_err::remove_file(waiting)?;
            }
        }
        fs_err::remove_file(journal)?;
        Ok(is_committed)
    }

    fn outcome(&self, session: &Session, entry: &Entry) -> Result<bool> {
        let unfinished = |hint: String| {
            let journal = journal_path(self.project);
            Diagnostic::new(format!("an upload to {} was interrupted", entry.database))
                .hint(format!("{hint}, or delete {} to give the upload up", journal.display()))
        };
        if entry.database != database_of(self.project) {
            return Err(unfinished("run `tidemark seed` on that target to finish it".to_owned()));
        }
        let asked = session.fetch_one("select pg_xact_status($1::xid8)", args![&entry.transaction]);
        match asked.map_err(|error| unfinished("try again".to_owned()).note(error.message))? {
            (Some::<String>(status),) if status != "in progress" => Ok(status == "committed"),
            _ => Err(unfinished("try again when its connection has ended".to_owned())),
        }
    }
}

fn write_durably(path: &Path, content: &mut dyn Read) -> Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = File::create(path)?;
    io::copy(content, &mut file)?;
    Ok(file.sync_all()?)
}
