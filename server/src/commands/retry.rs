//! `retry`: the last command again, for the nodes that failed or were skipped.

use std::collections::HashSet;

use tidemark_diagnostic::{Context, Diagnostic};
use tidemark_engine::artifacts::EarlierRun;
use tidemark_project::{Json, Settings};
use tidemark_report::run::{Exit, Level};

use crate::cli::{Cli, Command, GlobalFlags};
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
    "warn_error_options",
    "select",
    "exclude",
    "selector",
    "full_refresh",
    "empty",
    "store_failures",
    "audit_first",
    "allow_mass_delete",
    "event_time_start",
    "event_time_end",
    "sample",
    "args",
    "sql",
    "static",
    "empty_catalog",
];

/// What dbt and Tidemark write in place of a secret.
const MASK: &str = "*****";

#[derive(clap::Args)]
pub struct Args {
    /// Rebuild from nothing what is retried
    #[arg(long, short)]
    full_refresh: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let settings = Settings::load(&invocation.load_options()?)?;
    let named = invocation.flags.state.as_ref().map(|folder| settings.package.root.join(folder));
    let mut earlier = EarlierRun::read(&named.unwrap_or(settings.target_path))?;
    let unfinished: HashSet<String> = earlier.unfinished().into_iter().map(String::from).collect();
    if unfinished.is_empty() {
        invocation.log(Level::Info, "Nothing to retry: the last command succeeded.");
        return Ok(Exit::Success);
    }
    let read = |words: &[String]| Cli::of_words(words).context("cannot repeat the last command");
    let typed = read(&invocation.words)?;
    if typed.flags.vars.is_some() {
        earlier.args.remove("vars");
    }
    let before = read(&words(&earlier, args)?)?;
    let mut again = invocation.clone();
    again.flags = merge(typed.flags, before.flags, invocation.flags.clone());
    again.which = before.command.which();
    // The docs are written whole or not at all.
    again.only = (!matches!(before.command, Command::Docs(_))).then_some(unfinished);
    super::execute(&before.command, &again)
}

/// What is typed now counts before what the earlier command had, and that before the `DBT_*` variables,
/// so that a failure on one target is not retried on another.
fn merge(typed: GlobalFlags, before: GlobalFlags, ambient: GlobalFlags) -> GlobalFlags {
    GlobalFlags {
        profile: typed.profile.or(before.profile).or(ambient.profile),
        target: typed.target.or(before.target).or(ambient.target),
        vars: typed.vars.or(before.vars),
        threads: typed.threads.or(before.threads),
        fail_fast: typed.fail_fast.or(before.fail_fast).or(ambient.fail_fast),
        warn_error: typed.warn_error.or(before.warn_error).or(ambient.warn_error),
        warn_error_options: typed
            .warn_error_options
            .or(before.warn_error_options)
            .or(ambient.warn_error_options),
        // The --state of `retry` names the run to repeat.
        state: before.state,
        defer_state: before.defer_state,
        defer: before.defer,
        favor_state: before.favor_state,
        ..ambient
    }
}

fn words(earlier: &EarlierRun, args: &Args) -> Result<Vec<String>, Diagnostic> {
    let text = |key| earlier.args.get(key).and_then(Json::as_str);
    let which = text("which").unwrap_or_default();
    let mut words = match which {
        "build" | "run" | "test" | "seed" | "snapshot" | "compile" | "clone" => vec![which.to_owned()],
        "generate" => vec!["docs".to_owned(), which.to_owned()],
        "run-operation" => [which].into_iter().chain(text("macro")).map(String::from).collect(),
        other => {
            return Err(Diagnostic::new(format!("`{other}` cannot be retried")).hint("run it again instead"));
        }
    };
    for (key, value) in earlier.args.iter().filter(|(key, _)| CARRIED_OVER.contains(&key.as_str())) {
        let flag = format!("--{}", key.replace('_', "-"));
        if value.to_string().contains(MASK) {
            let hint = if key == "vars" { "pass --vars again" } else { "run the command again instead" };
            return Err(Diagnostic::new(format!(
                "{flag} of the last command held a secret, which was not kept"
            ))
            .hint(hint));
        }
        match value {
            Json::Bool(false) if ["fail_fast", "warn_error"].contains(&key.as_str()) => {
                words.push(format!("{flag}=false"));
            }
            Json::Null | Json::Bool(false) => {}
            Json::Bool(true) => words.push(flag),
            Json::String(text) => words.push(format!("{flag}={text}")),
            Json::Array(items) => {
                words.extend(items.iter().filter_map(Json::as_str).map(|item| format!("{flag}={item}")));
            }
            other => words.push(format!("{flag}={other}")),
        }
    }
    if args.full_refresh && !matches!(which, "test" | "run-operation" | "generate") {
        words.push("--full-refresh".into());
    }
    Ok(words)
}
