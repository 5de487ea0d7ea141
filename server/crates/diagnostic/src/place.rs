use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::secrets;

/// How many characters of a long line are shown on each side of the column.
const EXCERPT_REACH: usize = 100;

/// A spot in a file. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The text of the line.
    pub excerpt: Option<String>,
}

impl Place {
    pub fn file(file: impl Display) -> Self {
        Self { file: file.to_string(), ..Self::default() }
    }

    /// A line whose text is unknown, or must not be shown.
    pub fn line(file: impl Display, line: usize) -> Self {
        Self { line: Some(line), ..Self::file(file) }
    }

    /// A line of `text`, with that line as the excerpt.
    pub fn at_line(file: impl Display, text: &str, line: usize) -> Self {
        let excerpt = text.lines().nth(line.saturating_sub(1)).map(|line| secrets::mask(line).into_owned());
        Self { excerpt, ..Self::line(file, line) }
    }

    /// The byte `offset` of `text`.
    pub fn at_offset(file: impl Display, text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Self::at_line(file, text, before.matches('\n').count() + 1).column(column)
    }

    pub fn column(self, column: usize) -> Self {
        Self { column: Some(column), ..self }
    }

    /// The excerpt as the text before the column, the word at it and the rest, cut to a readable length.
    pub fn split_excerpt(&self) -> Option<(String, String, String)> {
        let chars: Vec<char> = self.excerpt.as_ref()?.replace('\t', " ").chars().collect();
        let Some(column) = self.column else {
            return Some((chars.iter().take(2 * EXCERPT_REACH).collect(), String::new(), String::new()));
        };
        let (before, rest) = chars.split_at(column.saturating_sub(1).min(chars.len()));
        let rest = &rest[..rest.len().min(EXCERPT_REACH)];
        let word = rest.iter().take_while(|c| c.is_alphanumeric() || **c == '_').count();
        let (word, after) = rest.split_at(word.max(1).min(rest.len()));
        let before = &before[before.len().saturating_sub(EXCERPT_REACH)..];
        Some((before.iter().collect(), word.iter().collect(), after.iter().collect()))
    }

    pub(crate) fn write_pointer(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n  --> {self}")?;
        let (Some(line), Some((before, word, after))) = (self.line, self.split_excerpt()) else {
            return Ok(());
        };
        let gutter = " ".repeat(line.to_string().len());
        write!(f, "\n {gutter} |\n {line} | {before}{word}{after}")?;
        if self.column.is_some() {
            let indent = " ".repeat(before.chars().count());
            write!(f, "\n {gutter} | {indent}{}", "^".repeat(word.chars().count().max(1)))?;
        }
        Ok(())
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        [self.line, self.column].into_iter().flatten().try_for_each(|number| write!(f, ":{number}"))
    }
}
