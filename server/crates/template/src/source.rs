//! Template text that knows where it came from.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Place};

/// A file, or a part of one. Cloning is cheap.
#[derive(Clone)]
pub struct Source {
    file: Arc<File>,
    range: Range<usize>,
}

struct File {
    path: String,
    text: String,
    first_line: usize,
}

impl Source {
    /// A whole file. Line ends become `\n`, as they do in Jinja, and a byte order mark is dropped.
    pub fn new(path: impl Display, text: impl Into<String>) -> Self {
        Self::embedded(path, 1, text)
    }

    /// Text taken from `line` of a file, such as a YAML value.
    pub fn embedded(path: impl Display, line: usize, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.contains('\r') || text.starts_with('\u{feff}') {
            text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        }
        let range = 0..text.len();
        Self { file: Arc::new(File { path: path.to_string(), text, first_line: line.max(1) }), range }
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range.clone()]
    }

    pub fn path(&self) -> &str {
        &self.file.path
    }

    /// The line of the file on which this text starts.
    pub fn line(&self) -> usize {
        self.file.first_line + self.file.text[..self.range.start].matches('\n').count()
    }

    /// The place of the byte `offset` of this text.
    pub fn place(&self, offset: usize) -> Place {
        let mut place = Place::at_offset(self.path(), &self.file.text, self.range.start + offset);
        place.line = place.line.map(|line| line + self.file.first_line - 1);
        place
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start + range.start;
        Self { file: self.file.clone(), range: start..start + range.len() }
    }

    pub(crate) fn error(&self, offset: usize, message: impl Display) -> Diagnostic {
        Diagnostic::new(message).at(self.place(offset))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path(), self.line())
    }
}
