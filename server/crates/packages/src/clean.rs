//! `clean`: deletes the project's `clean-targets`.

use std::path::{Path, PathBuf};

use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_project::Settings;

use crate::PROJECT_FILE;

/// Returns the targets that existed. If any target is refused, nothing is deleted.
pub fn clean(settings: &Settings) -> Result<Vec<String>> {
    let root = &settings.package.root;
    let mut doomed = Vec::new();
    for target in &settings.clean_targets {
        let Some(path) = locate(&root.join(target.trim_end_matches('/'))) else { continue };
        if !path.starts_with(root) {
            return Err(Diagnostic::new(format!(
                "`{target}` is outside the project, so it will not be cleaned"
            ))
            .at(Place::file(PROJECT_FILE))
            .hint("remove it from clean-targets"));
        }
        refuse_sources(settings, &path, "clean-targets")?;
        doomed.push((target.clone(), path));
    }
    doomed.into_iter().map(|(target, path)| remove(&path).map(|()| target)).collect()
}

/// Where an existing path really is. A link at its end is not followed, since only the link is removed.
fn locate(path: &Path) -> Option<PathBuf> {
    match (path.is_symlink(), path.parent(), path.file_name()) {
        (true, Some(parent), Some(name)) => Some(fs_err::canonicalize(parent).ok()?.join(name)),
        _ => fs_err::canonicalize(path).ok(),
    }
}

/// Fails if deleting `path`, which the project's `setting` names, would delete the project's own files.
pub(crate) fn refuse_sources(settings: &Settings, path: &Path, setting: &str) -> Result<()> {
    let package = &settings.package;
    let mut sources =
        package.resource_paths().map(String::as_str).chain([PROJECT_FILE, "profiles.yml", ".git"]);
    let is_lost = |source: &&str| {
        let source = package.root.join(source.trim_end_matches('/'));
        [locate(&source), fs_err::canonicalize(&source).ok()]
            .iter()
            .flatten()
            .any(|real| real.starts_with(path))
    };
    match sources.find(is_lost) {
        Some(source) => Err(Diagnostic::new(format!(
            "{setting} covers the source path `{source}`, which will not be deleted"
        ))
        .at(Place::file(PROJECT_FILE))
        .hint(format!("name only generated folders in {setting}"))),
        None => Ok(()),
    }
}

/// Removes whatever is at `path`, without following links.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match fs_err::symlink_metadata(path) {
        Ok(found) if found.is_dir() => Ok(fs_err::remove_dir_all(path)?),
        Ok(_) => Ok(fs_err::remove_file(path)?),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error.into()),
    }
}
