//! The files of a package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_template::Source;

#[derive(Debug, Clone)]
pub struct SourceFile {
    /// From the root of its package, with forward slashes: dbt's `original_file_path`.
    pub path: String,
    /// From the root of the project, for messages.
    pub shown_path: String,
    /// Empty for a seed.
    pub text: Arc<str>,
    package_root: Arc<Path>,
}

impl SourceFile {
    /// A file whose text is not needed. `shown_root` is empty or ends with a slash.
    pub(crate) fn unread(package_root: &Arc<Path>, shown_root: &str, path: String) -> Self {
        let shown_path = format!("{shown_root}{path}");
        Self { path, shown_path, text: Arc::default(), package_root: package_root.clone() }
    }

    pub(crate) fn read(self) -> Result<Self> {
        let text = String::from_utf8(fs_err::read(self.absolute_path())?).map_err(|error| {
            let valid = error.as_bytes().get(..error.utf8_error().valid_up_to()).unwrap_or_default();
            Diagnostic::new("this file is not UTF-8 text")
                .at(Place::line(&self.shown_path, valid.split(|byte| *byte == b'\n').count()))
                .hint("save it again with the UTF-8 encoding")
        })?;
        Ok(self.with_text(text.trim_start_matches('\u{feff}').into()))
    }

    pub(crate) fn with_text(self, text: Arc<str>) -> Self {
        Self { text, ..self }
    }

    pub fn absolute_path(&self) -> PathBuf {
        self.package_root.join(&self.path)
    }

    /// A line of the file, counted from 1, with its text as the excerpt.
    pub fn place(&self, line: usize) -> Place {
        if self.text.is_empty() {
            return Place::file(&self.shown_path);
        }
        Place::at_line(&self.shown_path, &self.text, line)
    }

    /// The first time that `word` stands in quotes, at `line` or below it.
    pub(crate) fn place_of_quoted(&self, word: &str, line: usize) -> Option<Place> {
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let rest = self.text.get(start..)?;
        let found =
            ['\'', '"'].iter().filter_map(|quote| rest.find(&format!("{quote}{word}{quote}"))).min()?;
        Some(Place::at_offset(&self.shown_path, &self.text, start + found + 1))
    }

    pub(crate) fn package_root(&self) -> &Arc<Path> {
        &self.package_root
    }

    pub(crate) fn source(&self) -> Source {
        Source::new(self.shown_path.as_str(), &*self.text)
    }
}
