//! `with-postgres COMMAND…` runs a command with `PG*` naming a PostgreSQL that lasts only as long as it does.

use std::env;
use std::error::Error;
use std::process::{Command, ExitCode};

use tidemark_sandbox::Sandbox;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1);
    let program = arguments.next().ok_or("usage: with-postgres COMMAND [ARGUMENT…]")?;
    let folder = tempfile::tempdir()?;
    let postgres = Sandbox::start(folder.path()).map_err(|error| error.to_string())?;
    let status = Command::new(program).args(arguments).envs(postgres.environment()).status()?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}
