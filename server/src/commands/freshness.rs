//! `source freshness`.

use std::path::PathBuf;

use tidemark_engine::{Task, artifacts, freshness};
use tidemark_project::NodeKind;
use tidemark_report::run::Level;

use crate::cli::SelectionFlags;
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Write the results here instead of to target/sources.json
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let run = invocation.select_where(
        &args.selection.clone().into(),
        &[NodeKind::Source],
        freshness::is_checked,
    )?;
    let results = run.execute(Task::Freshness)?;
    if let Err(error) = freshness::record(run.engine(), &results) {
        // A role that may keep no history is told so once, when the command ends.
        invocation.log(Level::Debug, format!("The checks are not kept: {}", error.message));
    }
    if invocation.flags.write_json {
        freshness::write_sources_json(&run, &results, args.output.as_deref())?;
        artifacts::write_manifest(&run)?;
    }
    invocation.exit_of(&run, &results)
}
