//! `seed`, and what the seed pages can do, for scripts.

mod upload;

use std::path::PathBuf;

use clap::Subcommand;
use tidemark_engine::Task;
use tidemark_engine::seed::history::{self, SavedFile};
use tidemark_project::NodeKind;
use tidemark_report::run::Exit;
use tidemark_report::seed::Version;

use self::upload::LoadFlags;
use super::export;
use crate::cli::{History, NodeFlags};
use crate::invocation::{Ending, Invocation};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    nodes: NodeFlags,
    /// Show the first rows of each table that was loaded
    #[arg(long)]
    show: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Load a CSV, TSV or .xlsx file as a seed, and write it into the project
    Upload(upload::Args),
    /// List a seed's uploaded versions
    Versions {
        /// The seed's name
        seed: String,
    },
    /// Load an earlier version again
    Restore {
        /// The seed's name
        seed: String,
        /// Its number, from `seed versions`
        #[arg(id = "number", value_name = "VERSION")]
        version: i32,
        #[command(flatten)]
        load: LoadFlags,
    },
    /// Write a seed as CSV that is safe to open in a spreadsheet
    Download {
        /// The seed's name
        seed: String,
        /// The file to write
        file: PathBuf,
        /// An earlier version, in place of the project's file
        #[arg(id = "number", long = "version", value_name = "N")]
        version: Option<i32>,
    },
}

impl Args {
    pub fn history(&self) -> Option<History> {
        self.action.is_none().then_some(History::Builds)
    }
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let Some(action) = &args.action else { return load_all(args, invocation) };
    let engine = invocation.engine()?;
    let find = |name| engine.project.find(NodeKind::Seed, name);
    match action {
        Action::Upload(args) => upload::run(args, &engine, invocation),
        Action::Restore { seed, version, load } => {
            let saved = SavedFile::of(&engine, find(seed)?, *version)?;
            upload::apply(&saved.upload(), load, &format!("Restores version {version}"), &engine, invocation)
        }
        Action::Versions { seed } => {
            let row = |Version { number, loaded_at, author, note, rows, .. }| {
                let time = loaded_at.format("%Y-%m-%d %H:%M:%S UTC").to_string();
                [number.to_string(), time, author, rows.to_string(), note]
            };
            let rows = history::versions(&engine, find(seed)?)?.into_iter().map(row);
            invocation.print(terminal::listing(["version", "loaded", "author", "rows", "note"], rows));
            Ok(Exit::Success)
        }
        Action::Download { seed, file, version } => {
            let node = find(seed)?;
            export::save(file, |out| history::download(&engine, node, *version, out))?;
            Ok(Exit::Success)
        }
    }
}

fn load_all(args: &Args, invocation: &Invocation) -> Ending {
    const SHOWN_ROWS: usize = 10;
    let run = invocation.select(&args.nodes, &[NodeKind::Seed])?;
    let exit = invocation.execute(&run, Task::Run)?;
    for node in run.selected().filter(|_| args.show && exit == Exit::Success) {
        let mut grid = history::page(run.engine(), node, None, 0)?.unwrap_or_default().grid;
        grid.rows.truncate(SHOWN_ROWS);
        invocation.print(format!("{}\n{}", node.name, terminal::table(&grid)));
    }
    Ok(exit)
}
