//! The files of a package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tidemark_diagnostic::Place;

#[derive(Debug, Clone)]
pub struct SourceFile {
    /// From the root of its package, with forward slashes: dbt's `original_file_path`.
    pub path: String,
    /// From the root of the project, for messages.
    pub shown_path: String,
    /// Empty for a seed.
    pub text: Arc<str>,
    pub(crate) package_root: Arc<Path>,
}

impl SourceFile {
    pub fn absolute_path(&self) -> PathBuf {
        self.package_root.join(&self.path)
    }

    /// A line of the file, counted from 1, with its text as the excerpt.
    pub fn place(&self, line: usize) -> Place {
        Place::at_line(&self.shown_path, &self.text, line)
    }
}
