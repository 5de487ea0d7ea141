//! A unit test's rows as SQL.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Json, Map};
use tidemark_warehouse::{Column, literal};

/// A query with the given columns. Those that a row does not name are NULL.
pub fn select_rows(rows: &[Map], columns: &[Column], owner: &str) -> Result<String> {
    let select = |row: &Map| {
        let cell = |column: &Column| {
            let value = row.iter().find(|(name, _)| is_named(column, name)).map(|(_, value)| value);
            format!("{} as {}", cast(value.unwrap_or(&Json::Null), column), column.name)
        };
        format!("select {}", columns.iter().map(cell).join(", "))
    };
    named_columns(rows, columns, owner)?;
    Ok(match rows {
        [] => format!("{} limit 0", select(&Map::new())),
        rows => rows.iter().map(select).join("\nunion all\n"),
    })
}

/// The columns that any row names, in the relation's order.
pub fn named_columns(rows: &[Map], columns: &[Column], owner: &str) -> Result<Vec<Column>> {
    let names: Vec<&String> = rows.iter().flat_map(Map::keys).unique().collect();
    if let Some(unknown) = names.iter().find(|name| !columns.iter().any(|column| is_named(column, name))) {
        let known = columns.iter().map(|column| column.name.as_str());
        return Err(Diagnostic::new(format!("{owner} has no column `{unknown}`"))
            .note(format!("its columns are {}", known.clone().join(", ")))
            .suggest(unknown, known));
    }
    Ok(columns.iter().filter(|column| names.iter().any(|name| is_named(column, name))).cloned().collect())
}

fn is_named(column: &Column, name: &str) -> bool {
    column.name.as_str().to_lowercase() == name.to_lowercase()
}

fn cast(value: &Json, column: &Column) -> String {
    // A cast to a `varchar(n)` would cut longer text without a word.
    let data_type = if column.data_type.starts_with("character varying(") && !column.data_type.ends_with(']')
    {
        "character varying"
    } else {
        &column.data_type
    };
    let is_json = matches!(data_type, "json" | "jsonb");
    format!("cast({} as {data_type})", expression(value, is_json))
}

fn expression(value: &Json, is_json: bool) -> String {
    match value {
        Json::Null => "null".into(),
        Json::String(text) => literal(text),
        Json::Array(items) if !is_json => {
            format!("array[{}]", items.iter().map(|i| expression(i, false)).join(", "))
        }
        Json::Bool(_) | Json::Number(_) if !is_json => value.to_string(),
        _ => literal(&value.to_string()),
    }
}
