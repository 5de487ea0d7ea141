//! What each command does. The terminal and the queue both come through [`execute`].

pub mod clean;
pub mod compare;
pub mod compile;
pub mod debug;
pub mod demo;
pub mod deps;
pub mod docs;
mod export;
pub mod freshness;
pub mod init;
pub mod lineage;
pub mod list;
pub mod nodes;
pub mod operation;
pub mod orphans;
pub mod repair;
pub mod retry;
pub mod seed;
pub mod serve;
pub mod show;
pub mod snapshot;
pub mod user;

use tidemark_report::run::Exit;

use crate::cli::{Cli, Command, SourceCommand};
use crate::invocation::{Ending, Invocation};

pub fn execute(command: &Command, invocation: &Invocation) -> Ending {
    match command {
        Command::Build(flags) => nodes::build(flags, invocation),
        Command::Run(flags) => nodes::run(flags, invocation),
        Command::Test(args) => nodes::test(args, invocation),
        Command::Clone(flags) => nodes::clone(flags, invocation),
        Command::Seed(args) => seed::run(args, invocation),
        Command::Snapshot(args) => snapshot::run(args, invocation),
        Command::Compare(args) => compare::run(args, invocation),
        Command::Repair(args) => repair::run(args, invocation),
        Command::Source(SourceCommand::Freshness(args)) | Command::Freshness(args) => {
            freshness::run(args, invocation)
        }
        Command::Serve(args) => serve::run(args, invocation),
        Command::Demo(args) => demo::run(args, invocation),
        Command::Docs(args) => docs::run(args, invocation),
        Command::Lineage(args) => lineage::run(args, invocation),
        Command::Parse => compile::parse(invocation),
        Command::List(args) => list::run(args, invocation),
        Command::Compile(args) => compile::run(args, invocation),
        Command::Show(args) => show::run(args, invocation),
        Command::RunOperation(args) => operation::run(args, invocation),
        Command::Retry(args) => retry::run(args, invocation),
        Command::Orphans(args) => orphans::run(args, invocation),
        Command::Deps(args) => deps::run(args, invocation),
        Command::Debug(args) => debug::run(args, invocation),
        Command::Clean(args) => clean::run(args, invocation),
        Command::Init(args) => init::run(args, invocation),
        Command::User(args) => user::run(args, invocation),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::grammar(), "tidemark", &mut script);
            invocation.print(String::from_utf8_lossy(&script));
            Ok(Exit::Success)
        }
    }
}
