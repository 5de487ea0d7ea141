//! A seed's file, read as its config says.

use std::io::{ErrorKind, Read};
use std::path::Path;

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_project::Node;
use tidemark_report::grid::Grid;
use tidemark_report::seed::{Answer, BadCell, BadCells, Choices, Question};
use tidemark_sheet::{Options, Table};

/// How many more bad cells an error lists after the first.
const LISTED: usize = 5;

/// The node's `column_types`, `delimiter` and reading settings.
pub(super) fn choices_of(node: &Node) -> Choices {
    let config = &node.config;
    let setting = |name: &str| {
        // A comma that nobody asked for is no reason to misread a file of semicolons.
        let value = if name == "delimiter" { config.explicit().get(name) } else { config.tidemark(name) };
        let value = value.filter(|value| !value.is_null())?;
        Some((name.to_owned(), value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    };
    let types = config.column_types().into_iter();
    Choices {
        settings: Options::SETTINGS.into_iter().filter_map(setting).collect(),
        types: types.map(|(column, data_type)| (column.trim().to_owned(), data_type.to_owned())).collect(),
        untidy: true,
    }
}

pub(super) fn read(node: &Node) -> Result<Table> {
    let options = Options::new(&choices_of(node)).map_err(|error| error.at(config_place(node)))?;
    Table::read(&node.file.absolute_path(), &node.file.shown_path, &options)
}

fn config_place(node: &Node) -> Place {
    node.patch.as_ref().map_or_else(|| Place::file("dbt_project.yml"), |(file, line)| file.place(*line))
}

/// Refuses a file that has ragged rows or can be read in more than one way.
pub(super) fn require_settled(sheet: &Table, node: &Node) -> Result<()> {
    if let Some(error) = bad_cells_error(&sheet.ragged, &node.file.shown_path) {
        return Err(error);
    }
    let Some((first, others)) = sheet.questions.split_first() else { return Ok(()) };
    let answers = |question: &Question| {
        let answer = |answer: &Answer| {
            format!("`meta: {{tidemark: {{{}: {}}}}}` ({})", question.setting, answer.value, answer.meaning)
        };
        let as_text = question.column.as_ref().map(|column| format!("`column_types: {{{column}: text}}`"));
        question.answers.iter().map(answer).chain(as_text).join(" or ")
    };
    let error = Diagnostic::new(&first.text)
        .at(place(&node.file.shown_path, first.line))
        .hint(format!("say which in the seed's config: {}", answers(first)));
    Err(others
        .iter()
        .fold(error, |error, other| error.note(format!("also, {}: {}", other.text, answers(other)))))
}

pub(super) fn bad_cells_error(cells: &BadCells, file: &str) -> Option<Diagnostic> {
    let (first, others) = cells.first.split_first()?;
    let hint = match first.column {
        Some(_) => "correct the cell, or change the column's type in `column_types`",
        None => {
            "give each row one cell for each column, and put quotes around a cell that holds the separator; \
             if the header is on another line, set `meta: {tidemark: {header_line: N}}`"
        }
    };
    let error = Diagnostic::new(first).at(place(file, Some(first.line))).hint(hint);
    let error = others.iter().take(LISTED).map(BadCell::to_string).fold(error, Diagnostic::note);
    Some(match cells.count.saturating_sub(1 + LISTED as u64) {
        0 => error,
        more => error.note(format!("and {more} more")),
    })
}

fn place(file: &str, line: Option<u64>) -> Place {
    Place { line: line.and_then(|line| line.try_into().ok()), ..Place::file(file) }
}

pub(super) fn unused_types(sheet: &Table, node: &Node) -> Option<Diagnostic> {
    let names = || sheet.columns.iter().map(|column| column.name.as_str());
    let types = node.config.column_types();
    let unused = types.keys().filter(|key| !names().contains(&key.trim())).collect_vec();
    let first = unused.first()?;
    let message = format!(
        "`column_types` of {} names columns that the file lacks: {}",
        node.name,
        unused.iter().join(", ")
    );
    Some(Diagnostic::new(message).code("JinjaLogWarning").suggest(first, names()))
}

/// Some of a file's rows, as they would be loaded.
pub(super) fn rows_of(sheet: &Table, offset: u64, limit: u64) -> Result<Grid> {
    let mut grid =
        Grid { columns: sheet.columns.iter().map(|column| column.name.clone()).collect(), rows: Vec::new() };
    let mut rows = sheet.rows()?;
    for position in 0..offset.saturating_add(limit) {
        let Some(row) = rows.advance()? else { break };
        if position >= offset {
            grid.rows.push(row.cells().map(|cell| cell.map(str::to_owned)).collect());
        }
    }
    Ok(grid)
}

/// `None` when there is no such file.
pub(super) fn checksum(path: &Path) -> Result<Option<String>> {
    let mut file = match fs_err::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(Some(hex::encode(digest.finalize()))),
            length => digest.update(&buffer[..length]),
        }
    }
}
