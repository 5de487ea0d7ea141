//! `parse` and `compile`.

use serde_json::json;
use tidemark_engine::{Task, artifacts, operation};
use tidemark_project::NodeKind::{Analysis, Function, Model, Seed, Snapshot, Test};
use tidemark_project::{Node, NodeKind};
use tidemark_report::run::{Exit, Level};

use crate::cli::NodeFlags;
use crate::invocation::{Ending, Invocation};

pub const COMPILED_KINDS: [NodeKind; 6] = [Model, Seed, Snapshot, Test, Analysis, Function];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    nodes: NodeFlags,
    /// Compile this text rather than nodes
    #[arg(long, value_name = "SQL")]
    inline: Option<String>,
    /// How the SQL of --inline, or of a node that --select names, is printed
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    output: Output,
    /// Accepted for dbt's sake: ephemeral models are always part of the SQL
    #[arg(long = "inject-ephemeral-ctes", hide = true)]
    _inject_ephemeral_ctes: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
}

pub fn parse(invocation: &Invocation) -> Ending {
    let run = invocation.select(&NodeFlags::default(), &[])?;
    if invocation.flags.write_json {
        artifacts::write_manifest(&run)?;
    }
    let project = &run.engine().project;
    invocation.log(Level::Info, format!("Parsed {} nodes of {}.", project.nodes().len(), project.name()));
    Ok(Exit::Success)
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let show = |node: Option<&str>, sql: &str| match (args.output, node) {
        (Output::Text, _) => invocation.print(sql),
        (Output::Json, Some(node)) => {
            invocation.print(format!("{:#}", json!({"node": node, "compiled": sql})));
        }
        (Output::Json, None) => invocation.print(format!("{:#}", json!({"compiled": sql}))),
    };
    if let Some(text) = &args.inline {
        let run = invocation.select(&args.nodes, &[])?;
        show(None, &operation::render(&run, &run.engine().session(), text)?);
        return Ok(Exit::Success);
    }
    let run = invocation.select(&args.nodes, &COMPILED_KINDS)?;
    let results = run.execute(Task::Compile)?;
    invocation.write_artifacts(&run, &results)?;
    for node in run.selected().filter(|node| is_named(node, &args.nodes)) {
        if let Some(compiled) = run.compiled().get(&node.id) {
            show(Some(&node.name), &compiled.sql);
        }
    }
    if invocation.exit_of(&run, &results)? != Exit::Success {
        return Ok(Exit::Aborted);
    }
    let folder = run.engine().project.settings().target_path.join("compiled");
    invocation
        .log(Level::Info, format!("Compiled {} nodes into {}.", run.compiled().len(), folder.display()));
    Ok(Exit::Success)
}

/// Whether `--select` spells out the node's name, rather than reaching it through a tag, say.
pub fn is_named(node: &Node, flags: &NodeFlags) -> bool {
    let mut words = flags
        .selection
        .select
        .iter()
        .flat_map(|selector| selector.split([' ', ',', '+', '@', '.', '/', ':']));
    words.any(|word| word == node.name)
}
