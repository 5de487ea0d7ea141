//! `seed upload` and `seed restore`: the load, and its preview as text.

use std::path::PathBuf;

use tidemark_diagnostic::{Context, Diagnostic};
use tidemark_engine::Engine;
use tidemark_engine::seed::{Signature, Upload};
use tidemark_report::access::Caller;
use tidemark_report::grid::Grid;
use tidemark_report::run::{Exit, Level, Status};
use tidemark_report::seed::{Choices, Loaded, Preview, name_for};

use crate::invocation::{Ending, Invocation};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The file to read
    file: PathBuf,
    /// The seed to create or replace; by default, named after the file
    #[arg(long)]
    name: Option<String>,
    /// How to read the file: sheet, encoding, delimiter, header_line, decimal_mark, date_order,
    /// units_row or totals_row
    #[arg(long = "set", value_name = "SETTING=VALUE", value_parser = |text: &str| pair(text.split_once('=')))]
    settings: Vec<(String, String)>,
    /// A column's type; an empty type lets its values decide
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = |text: &str| pair(text.rsplit_once('=')))]
    types: Vec<(String, String)>,
    /// Keep spaces around text, and empty rows
    #[arg(long)]
    no_tidy: bool,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(clap::Args)]
pub struct LoadFlags {
    /// Why, for the list of versions
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the preview as JSON
    #[arg(long)]
    json: bool,
}

fn pair(halves: Option<(&str, &str)>) -> Result<(String, String), &'static str> {
    halves.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

pub fn run(args: &Args, engine: &Engine, invocation: &Invocation) -> Ending {
    let file_name = args.file.file_name().unwrap_or_default().to_string_lossy();
    let choices = Choices {
        settings: args.settings.iter().cloned().collect(),
        types: args.types.iter().cloned().collect(),
        untidy: args.no_tidy,
    };
    let seed = &args.name.clone().unwrap_or_else(|| name_for(&file_name));
    let upload = Upload { seed, file: &args.file, file_name: &file_name, choices: &choices, is_exact: false };
    apply(&upload, &args.load, "", engine, invocation)
}

pub fn apply(
    upload: &Upload<'_>,
    flags: &LoadFlags,
    note: &str,
    engine: &Engine,
    invocation: &Invocation,
) -> Ending {
    let signature = Signature { author: &Caller::local().name, note: flags.note.as_deref().unwrap_or(note) };
    let (preview, ending) = if flags.dry_run {
        (upload.preview(engine), "Nothing was written.".to_owned())
    } else {
        match upload.load(engine, signature, None)? {
            Loaded::Done { version, preview, afterwards } => {
                if let Some(error) = afterwards {
                    invocation.log(Level::Warn, error.context("after the load").to_string());
                }
                let version = version.map_or(String::new(), |number| format!(" as version {number}"));
                let ending = format!(
                    "Loaded {}{version}, and wrote {}.",
                    preview.relation,
                    preview.files.join(" and ")
                );
                (*preview, ending)
            }
            Loaded::Blocked(preview) => (*preview, "Nothing was written.".to_owned()),
            Loaded::Outdated(_) => {
                return Err(Diagnostic::new("the seed changed during the upload")
                    .hint("upload it again")
                    .into());
            }
        }
    };
    if flags.json {
        invocation.print(serde_json::to_string_pretty(&preview).context("cannot print the preview")?);
    } else {
        describe(&preview, invocation);
    }
    complain(&preview, invocation);
    invocation.log(Level::Info, ending);
    Ok(if preview.can_load() { Exit::Success } else { Exit::Failure })
}

fn describe(preview: &Preview, invocation: &Invocation) {
    for remark in &preview.remarks {
        invocation.log(if remark.caution { Level::Warn } else { Level::Info }, &remark.text);
    }
    if preview.columns.is_empty() {
        return;
    }
    let columns =
        preview.columns.iter().map(|column| format!("{} ({})", column.name, column.data_type)).collect();
    invocation.print(terminal::table(&Grid { columns, rows: preview.first_rows.rows.clone() }));
    invocation.print(match &preview.changes {
        Some(changes) => format!(
            "rows: {} ({} added, {} removed, {} changed)",
            preview.rows, changes.added, changes.removed, changes.changed
        ),
        None => format!("rows: {}", preview.rows),
    });
    if !preview.dropped_columns.is_empty() {
        invocation.log(Level::Warn, format!("columns removed: {}", preview.dropped_columns.join(", ")));
    }
}

fn complain(preview: &Preview, invocation: &Invocation) {
    const SHOWN_CELLS: usize = 20;
    for question in &preview.questions {
        let answers = question
            .answers
            .iter()
            .map(|a| format!("`--set {}={}` ({})", question.setting, a.value, a.meaning));
        let hint = format!("say which with {}", answers.collect::<Vec<_>>().join(" or "));
        invocation.log(Level::Error, Diagnostic::new(&question.text).hint(hint).to_string());
    }
    let cells = preview.bad_cells.first.iter().take(SHOWN_CELLS).map(ToString::to_string);
    let more = preview.bad_cells.count.saturating_sub(SHOWN_CELLS as u64);
    let more = (more > 0).then(|| format!("and {more} more bad cells"));
    for problem in cells.chain(more).chain(preview.errors.iter().map(ToString::to_string)) {
        invocation.log(Level::Error, problem);
    }
    for test in preview.tests.iter().filter(|test| test.status != Status::Pass) {
        let level = if test.status.is_failure() { Level::Error } else { Level::Warn };
        invocation.log(level, format!("test {}: {}", test.name, test.message.as_deref().unwrap_or_default()));
    }
}
