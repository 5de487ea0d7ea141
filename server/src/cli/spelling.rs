//! dbt's ways of giving a flag that clap has no word for: `--no-…`, the `DBT_*` variables, and
//! flags that mean nothing here.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Command};

/// Flags that can also be set as `DBT_<NAME>` or `DBT_ENGINE_<NAME>`.
const FROM_ENVIRONMENT: &[&str] = &[
    "debug",
    "defer",
    "defer-state",
    "empty",
    "event-time-end",
    "event-time-start",
    "exclude-resource-types",
    "fail-fast",
    "favor-state",
    "full-refresh",
    "indirect-selection",
    "log-format",
    "log-level",
    "maximum-seed-size-mib",
    "print",
    "profile",
    "profiles-dir",
    "project-dir",
    "quiet",
    "resource-types",
    "sample",
    "state",
    "store-failures",
    "target",
    "target-path",
    "use-colors",
    "version-check",
    "warn-error",
    "warn-error-options",
    "write-json",
];

/// The names that three variables had in earlier versions of dbt, which still reads them.
const FORMER_VARIABLES: &[(&str, &str)] =
    &[("defer", "DEFER_TO_STATE"), ("favor-state", "FAVOR_STATE_MODE"), ("state", "ARTIFACT_STATE_PATH")];

/// The commands that each of these flags belongs to. The others take it, but do not list it, and its
/// variable leaves them alone: `DBT_RESOURCE_TYPES=model` must not empty a `seed`.
const COMMANDS_OF_FLAGS: &[(&str, &[&str])] = &[
    ("allow-mass-delete", &["build", "snapshot"]),
    ("audit-first", &["build", "run"]),
    ("empty", &["build", "compile", "run", "seed", "snapshot"]),
    ("event-time-end", &["build", "run"]),
    ("event-time-start", &["build", "run"]),
    ("exclude-resource-types", &["build", "clone", "ls", "test"]),
    ("full-refresh", &["build", "clone", "compile", "retry", "run", "seed", "show"]),
    ("resource-types", &["build", "clone", "ls", "test"]),
    ("sample", &["build", "run"]),
    ("store-failures", &["build", "test"]),
];

/// Switches that `--no-<name>` turns off.
const NEGATABLE: &[&str] = &[
    "debug",
    "defer",
    "empty",
    "fail-fast",
    "favor-state",
    "print",
    "quiet",
    "use-colors",
    "version-check",
    "warn-error",
    "write-json",
];

/// These tune dbt's own caches, parser, log file and telemetry.
const IGNORED_SWITCHES: &[&str] = &[
    "cache-selected-only",
    "export-saved-queries",
    "hints-enabled",
    "include-saved-query",
    "introspect",
    "log-cache-events",
    "macro-debugging",
    "partial-parse",
    "partial-parse-file-diff",
    "populate-cache",
    "send-anonymous-usage-stats",
    "show-all-deprecations",
    "show-resource-report",
    "single-threaded",
    "snowflake-projects-otel",
    "static-parser",
    "upload-to-artifacts-ingest-api",
    "use-colors-file",
    "use-experimental-parser",
    "use-fast-test-edges",
    "use-v2-parser",
];

const IGNORED_OPTIONS: &[&str] = &[
    "log-file-max-bytes",
    "log-format-file",
    "log-level-file",
    "log-path",
    "partial-parse-file-path",
    "printer-width",
    "record-timing-info",
    "sqlparse",
    "v2-parser",
];

/// What clap is to read: the program's name, no flag that means nothing here, and `--x=false` for `--no-x`.
pub fn normalise(words: &[String]) -> Vec<String> {
    let mut kept = vec!["tidemark".to_owned()];
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if word == "--" {
            kept.extend(std::iter::once(word).chain(words).cloned());
            break;
        }
        let flag =
            if word == "-r" { "record-timing-info" } else { word.strip_prefix("--").unwrap_or_default() };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let negated = name.strip_prefix("no-");
        if IGNORED_OPTIONS.contains(&name) {
            if value.is_none() {
                words.next();
            }
        } else if let Some(switch) = negated.filter(|switch| NEGATABLE.contains(switch)) {
            kept.push(format!("--{switch}=false"));
        } else if !IGNORED_SWITCHES.contains(&negated.unwrap_or(name)) {
            kept.push(word.clone());
        }
    }
    kept
}

/// Lets a later flag replace an earlier one and a switch be turned off, and hides what a command has no use for.
pub fn extend(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let extend_flag = |flag: Arg| {
        let flag = if belongs_to(&name, &flag) { flag } else { flag.hide(true) };
        if flag.get_long().is_some_and(|long| NEGATABLE.contains(&long)) { negatable(flag) } else { flag }
    };
    command.args_override_self(true).mut_args(extend_flag).mut_subcommands(extend)
}

fn belongs_to(command: &str, flag: &Arg) -> bool {
    COMMANDS_OF_FLAGS
        .iter()
        .all(|(long, commands)| flag.get_long() != Some(long) || commands.contains(&command))
}

fn negatable(switch: Arg) -> Arg {
    switch
        .action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .required(false)
        .value_parser(BoolishValueParser::new())
        .value_name("BOOL")
        .hide_possible_values(true)
        .hide_default_value(true)
}

/// Lets the `DBT_*` variables stand in for flags.
pub fn with_variables(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let bind = |flag: Arg| match flag.get_long().filter(|_| belongs_to(&name, &flag)).and_then(variable_for) {
        Some(variable) if flag.get_action().takes_values() => flag.env(variable).hide_env(true),
        Some(variable) => flag.env(variable).hide_env(true).value_parser(BoolishValueParser::new()),
        None => flag,
    };
    command.mut_args(bind).mut_subcommands(with_variables)
}

/// The first of a flag's variables that is set. An empty one counts as unset, as it does for dbt.
fn variable_for(long: &str) -> Option<String> {
    let name = FROM_ENVIRONMENT.contains(&long).then(|| long.to_uppercase().replace('-', "_"))?;
    let former = FORMER_VARIABLES.iter().filter(|(flag, _)| *flag == long).map(|(_, name)| *name);
    std::iter::once(name.as_str())
        .chain(former)
        .flat_map(|name| [format!("DBT_ENGINE_{name}"), format!("DBT_{name}")])
        .find(|variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty()))
}
