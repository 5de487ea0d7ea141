//! `seed`.

use tidemark_engine::Task;
use tidemark_project::NodeKind;

use crate::cli::{History, NodeFlags};
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    nodes: NodeFlags,
}

impl Args {
    pub fn history(&self) -> Option<History> {
        Some(History::Builds)
    }
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    invocation.execute(&invocation.select(&args.nodes, &[NodeKind::Seed])?, Task::Run)
}
