//! `retry`: the last command again, for the nodes that failed or were skipped.

use tidemark_diagnostic::{Context, Diagnostic};
use tidemark_engine::artifacts::EarlierRun;
use tidemark_project::{Json, Settings};
use tidemark_report::run::{Exit, Level};

use crate::cli::Cli;
use crate::invocation::{Ending, Invocation};

/// What the earlier command was given that shapes its nodes' work.
const CARRIED_OVER: &[&str] = &[
    "profile",
    "target",
    "vars",
    "threads",
    "state",
    "defer",
    "defer_state",
    "favor_state",
    "fail_fast",
    "warn_error",
    "full_refresh",
    "empty",
    "store_failures",
    "audit_first",
    "event_time_start",
    "event_time_end",
    "sample",
    "args",
];

#[derive(clap::Args)]
pub struct Args {
    /// Rebuild from nothing what is retried
    #[arg(long, short)]
    full_refresh: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let settings = Settings::load(&invocation.load_options()?)?;
    let named = invocation.flags.state.as_ref().map(|folder| settings.package.root.join(folder));
    let earlier = EarlierRun::read(&named.unwrap_or(settings.target_path))?;
    let unfinished = earlier.unfinished();
    if unfinished.is_empty() {
        invocation.log(Level::Info, "Nothing to retry: the last command succeeded.");
        return Ok(Exit::Success);
    }
    let cli = Cli::parse_words(&words(&earlier, args)?).context("cannot repeat the last command")?;
    let mut again = invocation.clone();
    let (flags, before) = (&mut again.flags, cli.flags);
    flags.profile = flags.profile.take().or(before.profile);
    flags.target = flags.target.take().or(before.target);
    flags.vars = flags.vars.take().or(before.vars);
    flags.threads = flags.threads.or(before.threads);
    flags.fail_fast |= before.fail_fast;
    flags.warn_error |= before.warn_error;
    (flags.state, flags.defer_state) = (before.state, before.defer_state);
    (flags.defer, flags.favor_state) = (before.defer, before.favor_state);
    again.which = cli.command.which();
    again.only = Some(unfinished.into_iter().map(String::from).collect());
    super::execute(&cli.command, &again)
}

fn words(earlier: &EarlierRun, args: &Args) -> Result<Vec<String>, Diagnostic> {
    let text = |key| earlier.args.get(key).and_then(Json::as_str).unwrap_or_default();
    let mut words = match text("which") {
        which @ ("build" | "run" | "test" | "seed" | "snapshot" | "compile" | "clone") => {
            vec![which.to_owned()]
        }
        "generate" => vec!["compile".to_owned()],
        "run-operation" => vec!["run-operation".to_owned(), text("macro").to_owned()],
        other => {
            return Err(Diagnostic::new(format!("`{other}` cannot be retried")).hint("run it again instead"));
        }
    };
    for (key, value) in earlier.args.iter().filter(|(key, _)| CARRIED_OVER.contains(&key.as_str())) {
        let flag = format!("--{}", key.replace('_', "-"));
        match value {
            Json::Null | Json::Bool(false) => {}
            Json::Bool(true) => words.push(flag),
            Json::String(text) => words.push(format!("{flag}={text}")),
            other => words.push(format!("{flag}={other}")),
        }
    }
    if args.full_refresh && !matches!(text("which"), "test" | "run-operation") {
        words.push("--full-refresh".into());
    }
    Ok(words)
}
