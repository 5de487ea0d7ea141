//! `build`, `run`, `test` and `clone`.

use tidemark_diagnostic::Diagnostic;
use tidemark_engine::Task;
use tidemark_project::NodeKind::{Exposure, Function, Model, SavedQuery, Seed, Snapshot, Test, UnitTest};

use crate::cli::{NodeFlags, SelectionFlags};
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct TestArgs {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Keep each test's failing rows in a table
    #[arg(long)]
    store_failures: bool,
}

pub fn build(flags: &NodeFlags, invocation: &Invocation) -> Ending {
    let kinds = [Model, Seed, Snapshot, Test, UnitTest, Function, Exposure, SavedQuery];
    invocation.execute(&invocation.select(flags, &kinds)?, Task::Build)
}

pub fn run(flags: &NodeFlags, invocation: &Invocation) -> Ending {
    invocation.execute(&invocation.select(flags, &[Model])?, Task::Run)
}

pub fn test(args: &TestArgs, invocation: &Invocation) -> Ending {
    let mut flags = NodeFlags::from(args.selection.clone());
    flags.write.store_failures = args.store_failures;
    invocation.execute(&invocation.select(&flags, &[Test, UnitTest])?, Task::Run)
}

pub fn clone(flags: &NodeFlags, invocation: &Invocation) -> Ending {
    let run = invocation.select(flags, &[Model, Seed, Snapshot])?;
    let missing = || {
        Diagnostic::new("there is nothing to clone from").hint("name an earlier target folder with --state")
    };
    run.options().state.as_ref().ok_or_else(missing)?.require_manifest()?;
    invocation.execute(&run, Task::Clone)
}
