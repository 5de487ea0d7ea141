//! The example bank's last week, played out so that every page has something to show.

use std::path::Path;
use std::sync::Arc;

use tidemark_diagnostic::secrets::Password;
use tidemark_diagnostic::{Context, Diagnostic};
use tidemark_report::run::{Event, Exit, Level, Status};
use tidemark_sandbox::{HOST, Sandbox, USER};
use tidemark_warehouse::{Session, Settings, Warehouse};

use super::DATABASE;
use crate::cli::Cli;
use crate::commands;
use crate::invocation::{Ending, Failure, Invocation};

const DAYS_OF_HISTORY: u32 = 6;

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

pub fn play(project: &Path, postgres: &Sandbox, invocation: &Invocation) -> Result<(), Failure> {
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
    // The user's own DBT_* variables are meant for another project.
    let mut cli = Cli::of_words(&words).context("cannot build the example")?;
    (cli.flags.project_dir, cli.flags.profiles_dir) = (Some(project.to_owned()), Some(project.to_owned()));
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
