//! A table as text.

use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Table;
use super::data_type::json_cell;
use crate::context::relation::quoted;
use crate::value::{self, JsonStyle};
use crate::{Argument, Call};

impl Table {
    fn texts(&self, limit: usize) -> Result<Vec<Vec<String>>> {
        let text = |cell: &Value| if cell.is_none() { Ok(String::new()) } else { value::to_text(cell) };
        [&self.names]
            .into_iter()
            .chain(self.rows.iter().take(limit))
            .map(|row| row.iter().map(text).collect())
            .collect()
    }

    pub(super) fn printed(&self, call: &Call) -> Result<String> {
        let limit = |argument: Argument, default| {
            Ok::<_, Diagnostic>(match argument.get() {
                Some(_) => argument.optional_integer()?.unwrap_or(usize::MAX),
                None => default,
            })
        };
        let [rows, columns, _, width] = call.pick(["max_rows", "max_columns", "output", "max_column_width"]);
        let (max_rows, max_columns, max_width) = (limit(rows, 20)?, limit(columns, 6)?, limit(width, 20)?);
        let mut lines = self.texts(max_rows)?;
        lines.extend((self.rows.len() > max_rows).then(|| vec!["...".to_owned(); self.names.len()]));
        for line in &mut lines {
            if line.len() > max_columns {
                line.splice(max_columns.., ["...".to_owned()]);
            }
            for text in line.iter_mut().filter(|text| text.chars().count() > max_width) {
                *text = text.chars().take(max_width.saturating_sub(3)).chain("...".chars()).collect();
            }
        }
        Ok(grid(lines, |index| self.types(index).0 == "Text"))
    }

    /// The columns' names and types.
    pub(super) fn structure(&self) -> String {
        let columns = self
            .names
            .iter()
            .enumerate()
            .map(|(index, name)| vec![name.to_string(), self.types(index).0.to_owned()]);
        grid([vec!["column".to_owned(), "data_type".to_owned()]].into_iter().chain(columns).collect(), |_| {
            true
        }) + "\n"
    }

    pub(super) fn csv(&self) -> Result<String> {
        let field = |text: &String| {
            if text.contains([',', '"', '\n', '\r']) { quoted(text) } else { text.clone() }
        };
        Ok(self.texts(usize::MAX)?.iter().map(|line| line.iter().map(field).join(",")).join("\n"))
    }

    pub(super) fn json(&self) -> Result<String> {
        let rows = self
            .rows
            .iter()
            .map(|row| value::dict(self.names.iter().cloned().zip(row.iter().map(json_cell))));
        value::dump_json(&value::list(rows), JsonStyle::default())
    }
}

/// A Markdown table whose first line is the heading.
fn grid(mut lines: Vec<Vec<String>>, is_flush_left: impl Fn(usize) -> bool) -> String {
    let width =
        |index: usize| lines.iter().filter_map(|line| line.get(index)).map(|text| text.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    lines.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
    let padded = |(index, text): (usize, &String)| {
        let gap = " ".repeat(widths[index] - text.chars().count());
        if is_flush_left(index) { format!("{text}{gap}") } else { format!("{gap}{text}") }
    };
    lines.iter().map(|line| format!("| {} |", line.iter().enumerate().map(padded).join(" | "))).join("\n")
}
