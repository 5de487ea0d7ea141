//! Versions and changes as text.

use itertools::{EitherOrBoth, Itertools};
use tidemark_report::grid::Grid;
use tidemark_report::snapshot::{Changes, KeyHistory, RowChange};

use crate::terminal::table;

pub fn versions_table(history: KeyHistory) -> String {
    let columns =
        ["valid from".to_owned(), "valid to".to_owned()].into_iter().chain(history.columns).collect();
    let mut rows = Vec::new();
    let mut previous = None;
    for version in &history.versions {
        let end = version.valid_to.as_deref().unwrap_or("open");
        let end = if version.is_deletion { format!("{end} (deleted)") } else { end.to_owned() };
        let cells = marked(previous.replace(version.cells.as_slice()), Some(&version.cells));
        rows.push([version.valid_from.clone(), Some(end)].into_iter().chain(cells).collect());
    }
    table(&Grid { columns, rows })
}

pub fn changes_table(changes: &Changes) -> String {
    let columns = std::iter::once("change".to_owned()).chain(changes.columns.iter().cloned()).collect();
    let row = |RowChange { change, before, after, .. }: &RowChange| {
        std::iter::once(Some(change.as_str().to_owned()))
            .chain(marked(before.as_deref(), after.as_deref()))
            .collect()
    };
    let shown = table(&Grid { columns, rows: changes.rows.iter().map(row).collect() });
    match changes.counts.total().saturating_sub(changes.rows.len() as u64) {
        0 => shown,
        more => format!("{shown}\n… and {more} more"),
    }
}

/// The cells of a row, with both values where they differ.
fn marked(before: Option<&[Option<String>]>, after: Option<&[Option<String>]>) -> Vec<Option<String>> {
    let cell = |pair: EitherOrBoth<&Option<String>>| match pair {
        EitherOrBoth::Both(old, new) if old != new => {
            Some([old, new].map(|value| value.as_deref().unwrap_or("NULL")).join(" → "))
        }
        same => same.into_right().clone(),
    };
    before.unwrap_or_default().iter().zip_longest(after.unwrap_or_default()).map(cell).collect()
}
