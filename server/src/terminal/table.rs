//! Rows as aligned text.

use console::{Alignment, measure_text_width, pad_str};
use itertools::Itertools;
use tidemark_report::grid::Grid;

const WIDEST_CELL: usize = 60;

pub fn table(grid: &Grid) -> String {
    let header = grid.columns.iter().map(|name| printable(name)).collect_vec();
    let cell = |cell: &Option<String>| cell.as_deref().map_or("NULL".into(), printable);
    let rows = grid.rows.iter().map(|row| row.iter().map(cell).collect_vec()).collect_vec();
    let width = |column: usize| {
        let cells = rows.iter().chain([&header]).filter_map(|row| row.get(column));
        cells.map(|cell| measure_text_width(cell)).max().unwrap_or(0).min(WIDEST_CELL)
    };
    let widths = (0..header.len()).map(width).collect_vec();
    let rule = widths.iter().map(|width| "-".repeat(*width)).collect_vec();
    let line = |cells: &Vec<String>| {
        let pad = |(cell, width): (&String, &usize)| {
            pad_str(cell, *width, Alignment::Left, (measure_text_width(cell) > *width).then_some("…"))
                .into_owned()
        };
        format!("| {} |", cells.iter().zip(&widths).map(pad).join(" | "))
    };
    [&header, &rule].into_iter().chain(&rows).map(line).join("\n")
}

/// A table with fixed headings and no NULL.
pub fn listing<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().map(|row| row.map(Some).into()).collect();
    table(&Grid { columns: headings.map(String::from).into(), rows })
}

/// A value must not move the cursor or break its row.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
