//! dbt's ways of giving a flag that clap has no word for: `--no-…`, the `DBT_*` variables, and
//! flags that mean nothing here.

use clap::builder::BoolishValueParser;
use clap::{Arg, Command};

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
    "maximum-seed-size-mib",
    "partial-parse-file-path",
    "printer-width",
    "record-timing-info",
    "sqlparse",
    "v2-parser",
];

/// Drops the flags that mean nothing here, and spells `--no-x` as `--x=false`.
pub fn normalise(words: &[String]) -> Vec<String> {
    let mut kept = Vec::with_capacity(words.len());
    let mut words = words.iter();
    while let Some(word) = words.next() {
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

/// Teaches every command the spellings above.
pub fn extend(command: Command) -> Command {
    command.args_override_self(true).mut_args(extend_flag).mut_subcommands(extend)
}

fn extend_flag(mut flag: Arg) -> Arg {
    let Some(name) = flag.get_long().and_then(|long| FROM_ENVIRONMENT.iter().find(|name| **name == long))
    else {
        return flag;
    };
    if NEGATABLE.contains(name) {
        flag = flag
            .action(clap::ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true");
        flag = flag.required(false).value_name("BOOL").hide_possible_values(true).hide_default_value(true);
        if flag.get_default_values().is_empty() {
            flag = flag.default_value("false");
        }
    }
    if NEGATABLE.contains(name) || !flag.get_action().takes_values() {
        flag = flag.value_parser(BoolishValueParser::new());
    }
    let suffix = name.to_uppercase().replace('-', "_");
    // An empty variable counts as unset, as it does for dbt.
    let is_set = |variable: &String| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    match [format!("DBT_ENGINE_{suffix}"), format!("DBT_{suffix}")].into_iter().find(is_set) {
        Some(variable) => flag.env(variable).hide_env(true),
        None => flag,
    }
}
