//! `ls`.

use itertools::Itertools;
use tidemark_project::{Node, NodeKind};
use tidemark_report::run::Exit;

use crate::cli::{NodeFlags, SelectionFlags};
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionFlags,
    /// What to print for each node
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    output: Output,
    /// The fields of --output json
    #[arg(long, num_args = 1.., value_delimiter = ' ', value_name = "KEY")]
    output_keys: Vec<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Output {
    #[default]
    Selector,
    Name,
    Path,
    Json,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let mut flags = NodeFlags::from(args.selection.clone());
    if flags.selection.resource_types.is_empty() {
        // With `--models`, dbt lists models alone.
        let only_models =
            invocation.words.iter().any(|word| word.starts_with("-m") || word.starts_with("--model"));
        flags.selection.resource_types.push(if only_models { "model" } else { "default" }.into());
    }
    let kinds = NodeKind::ALL.into_iter().filter(|kind| *kind != NodeKind::Operation).collect_vec();
    let run = invocation.select(&flags, &kinds)?;
    let project = &run.engine().project;
    let line = |node: &Node| match args.output {
        Output::Selector => project.ls_selector(node),
        Output::Name => project.ls_name(node),
        Output::Path => node.file.path.clone(),
        Output::Json => project.ls_json(node, &args.output_keys).to_string(),
    };
    for node in run.selected().sorted_by_key(|node| &node.unique_id) {
        invocation.print(line(node));
    }
    if invocation.flags.write_json {
        tidemark_engine::artifacts::write_manifest(&run)?;
    }
    Ok(Exit::Success)
}
