//! `show`.

use chrono::DateTime;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::{Job, operation};
use tidemark_report::grid::Grid;
use tidemark_report::run::{Exit, Level};
use tidemark_warehouse::Rows;

use super::compile::{COMPILED_KINDS, Output, is_named};
use crate::cli::NodeFlags;
use crate::invocation::{Ending, Invocation};
use crate::terminal::table;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    nodes: NodeFlags,
    /// Run this query, which may use Jinja, rather than a node
    #[arg(long, value_name = "SQL")]
    inline: Option<String>,
    /// The same without Jinja
    #[arg(long, value_name = "SQL", conflicts_with = "inline", hide = true)]
    inline_direct: Option<String>,
    /// How many rows to show; -1 for all
    #[arg(long, default_value_t = 5, allow_negative_numbers = true)]
    limit: i64,
    /// How the rows are printed
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    output: Output,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let limit = u64::try_from(args.limit).ok();
    if let Some(text) = args.inline.as_ref().or(args.inline_direct.as_ref()) {
        let run = invocation.select(&args.nodes, &[])?;
        let session = run.engine().session();
        let query =
            if args.inline.is_some() { operation::render(&run, &session, text)? } else { text.clone() };
        let rows = operation::first_rows(&session, &query, limit)?;
        invocation.print(format(args.output, None, rows));
        return Ok(Exit::Success);
    }
    if args.nodes.selection.select.is_empty() && args.nodes.selection.selector.is_none() {
        return Err(Diagnostic::new("there is nothing to show")
            .hint("give --select MODEL or --inline SQL")
            .into());
    }
    let run = invocation.select(&args.nodes, &COMPILED_KINDS)?;
    let names_one = run.selected().any(|node| is_named(node, &args.nodes));
    for node in run
        .selected()
        .filter(|node| if names_one { is_named(node, &args.nodes) } else { !node.kind.is_test() })
    {
        let job = run.job(node);
        let rows = first_rows(&job, limit).map_err(|error| job.locate(error))?;
        invocation.log(Level::Info, format!("{} {}:", node.kind, node.label()));
        invocation.print(format(args.output, Some(&node.name), rows));
    }
    Ok(Exit::Success)
}

fn first_rows(job: &Job<'_>, limit: Option<u64>) -> Result<Rows> {
    let query = if job.node.has_code() { job.compile()? } else { format!("table {}", job.relation()).into() };
    if let Some(header) = job.node.config.str("sql_header") {
        job.session.batch(header)?;
    }
    operation::first_rows(&job.session, &query, limit)
}

fn format(output: Output, node: Option<&str>, rows: Rows) -> String {
    if output == Output::Text {
        return table(&Grid { columns: rows.names(), rows: rows.rows });
    }
    let keys = distinct(&rows.names());
    let record = |row: &Vec<Option<String>>| -> Map<String, Value> {
        let cells = rows.fields.iter().zip(row);
        let values =
            cells.map(|(field, cell)| cell.as_deref().map(|text| typed(text, field.type_name())).into());
        keys.iter().cloned().zip(values).collect()
    };
    let records: Vec<_> = rows.rows.iter().map(record).collect();
    format!(
        "{:#}",
        node.map_or_else(|| json!({"show": records}), |node| json!({"node": node, "show": records}))
    )
}

/// A second `id` becomes `id_2`, since a JSON object would keep only one of them.
fn distinct(names: &[String]) -> IndexSet<String> {
    let mut keys = IndexSet::new();
    for name in names {
        let (mut key, mut number) = (name.clone(), 1);
        while keys.contains(&key) || (number > 1 && names.contains(&key)) {
            number += 1;
            key = format!("{name}_{number}");
        }
        keys.insert(key);
    }
    keys
}

fn typed(text: &str, type_name: &str) -> Value {
    match type_name {
        "bool" => (text == "t").into(),
        "int2" | "int4" | "int8" | "float4" | "float8" | "numeric" => {
            text.parse().map_or(text.into(), Value::Number)
        }
        "timestamp" => text.replacen(' ', "T", 1).into(),
        "timestamptz" => {
            DateTime::parse_from_str(text, "%F %T%.f%#z").map_or(text.into(), |time| time.to_rfc3339().into())
        }
        _ => text.into(),
    }
}
