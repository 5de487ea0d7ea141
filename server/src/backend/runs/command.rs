//! The command lines that a server runs for others.

use std::path::{Component, PathBuf};

use clap::parser::ValueSource;
use clap::{ArgMatches, FromArgMatches};
use tidemark_app::runs::command_line;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::cli::{Cli, Command};

const MAX_LINE_BYTES: usize = 100_000;

/// The flags that say where a command works. The server's own take their place.
const LOCATION_FLAGS: [&str; 5] = ["project_dir", "profiles_dir", "profile", "target", "target_path"];

/// The flags that name a folder only to read it.
const READING_FLAGS: [&str; 2] = ["state", "defer_state"];

/// `compare --where`, whose value is SQL.
const SQL_FLAG: &str = "filter";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// A page or the API.
    Request,
    /// Repeats a run that was made on this target, perhaps from a terminal and with flags that led there.
    Retry,
    /// Part of the project's files, and so trusted with its macros.
    Schedule,
}

/// A command that builds, tests or checks nodes of the served project, and touches no other path.
pub struct QueuedCommand {
    pub words: Vec<String>,
    pub cli: Cli,
}

impl QueuedCommand {
    pub fn parse(line: &str, asker: Asker) -> Result<Self> {
        if line.len() > MAX_LINE_BYTES || line.contains('\0') {
            return Err(Diagnostic::new(format!("a command is text of at most {MAX_LINE_BYTES} bytes"))
                .hint("put a long selection in selectors.yml and name it with --selector"));
        }
        let mut words = shlex::split(line)
            .ok_or_else(|| Diagnostic::new("the command has a quote that is never closed"))?;
        if words.first().is_some_and(|program| program == "tidemark" || program == "dbt") {
            words.remove(0);
        }
        let matches = Cli::matches(&words).map_err(|error| usage_error(&error))?;
        let cli = Cli::from_arg_matches(&matches).map_err(|error| usage_error(&error))?;
        let is_allowed = match &cli.command {
            Command::RunOperation(_) => asker == Asker::Schedule,
            Command::Docs(_) => asker == Asker::Schedule && words.iter().all(|word| word != "serve"),
            Command::Retry(_) => false,
            other => other.history().is_some(),
        };
        if !is_allowed {
            return Err(not_queued());
        }
        check_flags(&matches, asker)?;
        Ok(Self { words, cli })
    }

    /// One spelling for each command, so that the same one asked for twice is recognised.
    pub fn line(&self) -> String {
        command_line(self.words.iter().map(String::as_str))
    }
}

fn not_queued() -> Diagnostic {
    Diagnostic::new("the server does not run this command")
        .hint("it runs build, run, test, seed, snapshot, clone, source freshness, compare and repair")
}

fn usage_error(error: &clap::Error) -> Diagnostic {
    let text = error.render().to_string();
    let Some(reason) = text.strip_prefix("error: ") else { return not_queued() };
    let mut paragraphs =
        reason.split("\n\n").map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
    let message = paragraphs.next().unwrap_or_default();
    let hint = paragraphs.find_map(|part| Some(part.strip_prefix("tip: ")?.to_owned()));
    Diagnostic { hint, ..Diagnostic::new(message) }
}

/// Goes by a flag's type, so that a path flag which is added later is refused too.
fn check_flags(matches: &ArgMatches, asker: Asker) -> Result<()> {
    let given = matches
        .ids()
        .map(clap::Id::as_str)
        .filter(|id| matches.value_source(id) == Some(ValueSource::CommandLine));
    for id in given {
        let stays_inside = |path: &PathBuf| {
            path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let refusal = match matches.try_get_one::<PathBuf>(id) {
            _ if LOCATION_FLAGS.contains(&id) => (asker != Asker::Retry)
                .then_some("leave it out: the server's own project, profile and target are used"),
            _ if asker == Asker::Request && id == SQL_FLAG => {
                Some("run a filter in SQL from a terminal or a schedule")
            }
            Ok(Some(path)) if READING_FLAGS.contains(&id) => {
                (!stays_inside(path)).then_some("name a folder inside the project, by a relative path")
            }
            Ok(Some(_)) => Some("leave it out, or run the command in a terminal"),
            _ => None,
        };
        if let Some(hint) = refusal {
            let flag = if id == SQL_FLAG { "where".to_owned() } else { id.replace('_', "-") };
            return Err(
                Diagnostic::new(format!("the server does not run a command with this --{flag}")).hint(hint)
            );
        }
    }
    matches.subcommand().map_or(Ok(()), |(_, inner)| check_flags(inner, asker))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_a_command_as_people_paste_it() {
        let line = |text| QueuedCommand::parse(text, Asker::Request).unwrap().line();
        assert_eq!(line("  dbt  build -s \"tag:a\"   +b"), "build -s tag:a +b");
        assert_eq!(
            line("run --state ./prod --vars '{a: 1}' --no-partial-parse"),
            "run --state ./prod --vars '{a: 1}' --no-partial-parse"
        );
    }

    #[test]
    fn refuses_whatever_reaches_beyond_the_served_project() {
        for line in [
            "",
            "--help",
            "clean",
            "serve",
            "user list",
            "docs generate",
            "run-operation a",
            "show --inline 'select 1'",
            "--project-dir=x run",
            "run --profiles-dir x",
            "run --target-path x",
            "run -tprod",
            "run --state ../x",
            "run --defer-state /x",
            "source freshness -o x",
            "compare --where true",
            "run 'open",
        ] {
            assert!(QueuedCommand::parse(line, Asker::Request).is_err(), "{line}");
        }
        assert!(QueuedCommand::parse("docs serve", Asker::Schedule).is_err());
    }
}
