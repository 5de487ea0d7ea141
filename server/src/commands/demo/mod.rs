//! `demo`: the example bank, built and served on a private PostgreSQL.

mod week;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::OpenOptionsExt;
use include_dir::{Dir, include_dir};
use serde_json::json;
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_project::LoadOptions;
use tidemark_report::run::{Exit, Level};
use tidemark_sandbox::{HOST, Sandbox, USER};

use crate::backend::State;
use crate::invocation::{Ending, Invocation};
use crate::workspace::Workspace;
use crate::{service, web};

static EXAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../examples/bank");
const DATABASE: &str = "bank";
const USUAL_PORT: u16 = 8080;

#[derive(clap::Args)]
pub struct Args {
    /// The port to listen on [default: 8080, or a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Where the project and its database are kept; delete it to start afresh
    #[arg(long, default_value = ".tidemark-demo", value_name = "DIR")]
    dir: PathBuf,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let folder = std::path::absolute(&args.dir)?;
    let (data, project, built) = (folder.join("postgres"), folder.join("bank"), folder.join("built"));
    if !data.exists() && fs_err::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Diagnostic::new(format!("{} holds other files", folder.display()))
            .hint("give --dir a new or empty folder")
            .into());
    }
    invocation.log(Level::Info, "Starting a private PostgreSQL.");
    let postgres = Sandbox::start(&data)?;
    let needs_building = !built.exists() || !project.exists();
    if needs_building {
        fs_err::create_dir_all(&project)?;
        EXAMPLE.extract(&project).context("cannot unpack the example")?;
    }
    write_profile(&project, &postgres)?;
    if needs_building {
        invocation.log(Level::Info, "Building the example bank and a week of its history.");
        week::play(&project, &postgres, invocation)?;
        fs_err::write(built, "")?;
    }
    invocation
        .log(Level::Info, format!("The project is in {}; the pages follow your edits.", project.display()));

    let options = LoadOptions {
        project_dir: Some(project.clone()),
        profiles_dir: Some(project),
        ..LoadOptions::default()
    };
    service::start_logging(&invocation.flags);
    let state = State::new(Workspace::open(options)?, true);
    let usual_or_free =
        || if TcpListener::bind((Ipv4Addr::LOCALHOST, USUAL_PORT)).is_ok() { USUAL_PORT } else { 0 };
    let address = (Ipv4Addr::LOCALHOST, args.port.unwrap_or_else(usual_or_free)).into();
    web::serve(&state, address, |url| invocation.print(format!("Tidemark is at {url} (Ctrl-C stops it)")))?;
    Ok(Exit::Success)
}

/// Written at every start, since the port changes. With it, other commands work in the project's folder.
fn write_profile(project: &Path, postgres: &Sandbox) -> Result<()> {
    let output = json!({
        "type": "postgres", "host": HOST, "port": postgres.port(), "user": USER, "password": postgres.password(),
        "dbname": DATABASE, "schema": "bank", "threads": 4,
    });
    let profiles = json!({"harbour_bank": {"target": "dev", "outputs": {"dev": output}}});
    let text = serde_yaml::to_string(&profiles).context("cannot write the profile")?;
    let path = project.join("profiles.yml");
    if path.exists() {
        fs_err::remove_file(&path)?;
    }
    Ok(fs_err::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?
        .write_all(text.as_bytes())?)
}
