//! `serve`: the web app.

use std::net::{AddrParseError, IpAddr, Ipv4Addr};

use tidemark_report::run::Exit;

use crate::backend::State;
use crate::invocation::{Ending, Invocation};
use crate::workspace::Workspace;
use crate::{service, web};

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The address to listen on; anywhere but on loopback, everyone must sign in
    #[arg(long, default_value = "127.0.0.1", value_parser = parse_host)]
    host: IpAddr,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    service::start_logging(&invocation.flags);
    let state = State::new(Workspace::open(invocation.load_options()?)?, false);
    let address = (args.host, args.port).into();
    web::serve(&state, address, |url| invocation.print(format!("Tidemark is at {url}")))?;
    Ok(Exit::Success)
}

pub(super) fn parse_host(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" { Ok(Ipv4Addr::LOCALHOST.into()) } else { text.parse() }
}
