//! `deps`.

use tidemark_diagnostic::Diagnostic;

use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Invocation) -> Ending {
    Err(Diagnostic::new("this command is not ready").into())
}
