//! `demo`: the example bank, built and served on a private PostgreSQL.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fs_err::os::unix::fs::OpenOptionsExt;
use include_dir::{Dir, include_dir};
use serde_json::json;
use tidemark_diagnostic::secrets::Password;
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_project::LoadOptions;
use tidemark_report::run::{Event, Exit, Level, Status};
use tidemark_sandbox::{HOST, Sandbox, USER};
use tidemark_warehouse::{Session, Settings, Warehouse};

use crate::backend::State;
use crate::cli::Cli;
use crate::invocation::{Ending, Failure, Invocation};
use crate::workspace::Workspace;
use crate::{commands, service, web};

static EXAMPLE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../examples/bank");
const DATABASE: &str = "bank";
const USUAL_PORT: u16 = 8080;
const DAYS_OF_HISTORY: u32 = 6;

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
        build(&project, &postgres, invocation)?;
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

fn connect(postgres: &Sandbox, database: &str) -> Session {
    let settings = Settings {
        host: HOST.into(),
        port: postgres.port(),
        user: USER.into(),
        password: Password::new(postgres.password()),
        database: database.into(),
        ..Settings::default()
    };
    Warehouse::new(settings).session()
}

/// Plays the bank's last week, and leaves something for every page to show.
fn build(project: &Path, postgres: &Sandbox, invocation: &Invocation) -> Result<(), Failure> {
    let server = connect(postgres, USER);
    server.batch(&format!("drop database if exists {DATABASE}"))?;
    server.batch(&format!("create database {DATABASE}"))?;
    let bank = connect(postgres, DATABASE);
    for script in ["tables", "business", "opening"] {
        bank.batch(&fs_err::read_to_string(project.join(format!("raw/{script}.sql")))?)?;
    }
    let tidemark = |command| run_in(project, command, invocation);
    tidemark("snapshot")?;
    for days_ago in (1..=DAYS_OF_HISTORY).rev() {
        let moment = format!("now() - interval '{days_ago} days'");
        bank.batch(&format!(
            "select raw.revise_records({moment}); select raw.welcome_customers(3, {moment})"
        ))?;
        tidemark("snapshot")?;
    }
    bank.batch("select raw.forget_customer(); select raw.revise_records(now()); select raw.welcome_customers(4, now()); analyze")?;
    if tidemark("build")? != Exit::Success {
        return Err(Diagnostic::new("the example project did not build").into());
    }
    bank.batch("select raw.slip_up(); select raw.revise_records(now())")?;
    // These two are meant to find faults.
    tidemark("source freshness")?;
    tidemark("compare")?;
    Ok(())
}

/// Runs a command as the terminal would, and shows only the nodes of a build that fail.
fn run_in(project: &Path, command: &str, outer: &Invocation) -> Ending {
    let words: Vec<String> = command.split(' ').map(str::to_owned).collect();
    let mut cli = Cli::parse_words(&words).context("cannot build the example")?;
    (cli.flags.project_dir, cli.flags.profiles_dir) = (Some(project.to_owned()), Some(project.to_owned()));
    // The user's own DBT_* variables are meant for another project.
    (cli.flags.profile, cli.flags.target, cli.flags.target_path, cli.flags.state) = (None, None, None, None);
    (cli.flags.defer, cli.flags.warn_error, cli.flags.warn_error_options) = (false, false, None);
    let outer = outer.clone();
    let observer = move |event: &Event| {
        if let Event::NodeFinished(node) = event
            && let (Some(error), Status::Error, false) = (&node.error, node.status, node.kind == "source")
        {
            outer.log(Level::Error, format!("{}: {error}", node.name));
        }
    };
    let invocation = Invocation::new(&cli, words, Arc::new(observer));
    let ended = commands::execute(&cli.command, &invocation);
    invocation.finish(&ended);
    ended
}
