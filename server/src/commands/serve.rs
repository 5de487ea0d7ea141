//! `serve`: the web app.

use std::net::Ipv4Addr;

use tidemark_report::run::Exit;

use crate::backend::State;
use crate::invocation::{Ending, Invocation};
use crate::web;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 picks a free one.
    #[arg(long, default_value_t = 8080)]
    port: u16,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let state = State::new(Workspace::open(invocation.load_options()?)?, false);
    let address = (Ipv4Addr::LOCALHOST, args.port).into();
    web::serve(&state, address, |url| invocation.print(format!("Tidemark is at {url}")))?;
    Ok(Exit::Success)
}
