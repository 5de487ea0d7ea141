//! The flags that several commands share. They serialise under dbt's names for `run_results.json`.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::{Args, ValueEnum};
use serde::{Serialize, Serializer};
use tidemark_diagnostic::Result;
use tidemark_project::{LoadOptions, parse_vars};
use tidemark_report::run::Level;

use super::moment;

#[derive(Args, Clone, Debug, Serialize)]
#[command(next_help_heading = "Global options")]
pub struct GlobalFlags {
    /// The folder that holds dbt_project.yml
    #[arg(long, global = true, value_name = "DIR")]
    pub project_dir: Option<PathBuf>,
    /// The folder that holds profiles.yml
    #[arg(long, global = true, value_name = "DIR")]
    pub profiles_dir: Option<PathBuf>,
    /// The profile to use in place of the project's
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// The profile's output to use
    #[arg(long, short, global = true, value_name = "NAME")]
    pub target: Option<String>,
    /// Where artifacts are written
    #[arg(long, global = true, value_name = "DIR")]
    pub target_path: Option<PathBuf>,
    /// Variables, as a YAML mapping
    #[arg(long, global = true, value_name = "YAML")]
    pub vars: Option<String>,
    /// How many nodes run at once
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// The target folder of an earlier invocation, for `state:` and --defer
    #[arg(long, global = true, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// Read unselected nodes that are not built here from where --state built them
    #[arg(long, global = true, default_value = "false")]
    pub defer: bool,
    /// Defer to this folder rather than to --state
    #[arg(long, global = true, value_name = "DIR")]
    pub defer_state: Option<PathBuf>,
    /// Defer even nodes that are built here
    #[arg(long, global = true, default_value = "false")]
    pub favor_state: bool,
    /// Which tests come along: eager, cautious, buildable or empty
    #[arg(long, global = true, value_name = "MODE")]
    pub indirect_selection: Option<String>,
    /// Stop at the first failure
    #[arg(long, short = 'x', global = true)]
    pub fail_fast: Option<bool>,
    /// Treat warnings as errors
    #[arg(long, global = true)]
    pub warn_error: Option<bool>,
    /// Which warnings are errors or silent, as YAML with the keys error, warn and silence
    #[arg(long, global = true, value_name = "YAML")]
    pub warn_error_options: Option<String>,
    /// Lines for people, or one JSON object a line
    #[arg(long, global = true, value_enum, ignore_case = true, default_value_t, value_name = "FORMAT")]
    pub log_format: LogFormat,
    /// The least serious messages to show
    #[arg(long, global = true, ignore_case = true, value_name = "LEVEL")]
    #[arg(value_parser = ["debug", "info", "warn", "error", "none"])]
    pub log_level: Option<String>,
    /// Show debug messages
    #[arg(long, short, global = true, default_value = "false")]
    pub debug: bool,
    /// Show only errors and the command's own output
    #[arg(long, short, global = true, default_value = "false")]
    pub quiet: bool,
    #[arg(long, global = true, default_value = "true", hide = true)]
    pub use_colors: bool,
    #[arg(long, global = true, default_value = "true", hide = true)]
    pub print: bool,
    #[arg(long, global = true, default_value = "true", hide = true)]
    pub write_json: bool,
    #[arg(long, global = true, default_value = "true", hide = true)]
    pub version_check: bool,
    #[arg(long, global = true, hide = true)]
    pub maximum_seed_size_mib: Option<u64>,
}

impl GlobalFlags {
    /// Where the project is and how to read it, whatever the command.
    pub fn load_options(&self) -> Result<LoadOptions> {
        Ok(LoadOptions {
            project_dir: self.project_dir.clone(),
            profiles_dir: self.profiles_dir.clone(),
            profile: self.profile.clone(),
            target: self.target.clone(),
            threads: self.threads,
            target_path: self.target_path.clone(),
            vars: self
                .vars
                .as_deref()
                .map(|vars| parse_vars(vars, "--vars"))
                .transpose()?
                .unwrap_or_default(),
            no_version_check: !self.version_check,
            ..LoadOptions::default()
        })
    }

    /// The least serious messages to show. `None` shows nothing.
    pub fn threshold(&self) -> Option<Level> {
        match self.log_level.as_deref().map(str::to_lowercase).as_deref() {
            Some("none") => None,
            _ if self.quiet => Some(Level::Error),
            _ if self.debug => Some(Level::Debug),
            Some("debug") => Some(Level::Debug),
            Some("warn") => Some(Level::Warn),
            Some("error") => Some(Level::Error),
            _ => Some(Level::Info),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    #[value(aliases = ["default", "debug"])]
    Text,
    Json,
}

#[derive(Args, Clone, Debug, Default, Serialize)]
pub struct SelectionFlags {
    /// The nodes to include, in dbt's selector syntax
    #[arg(long, short, short_alias = 'm', aliases = ["models", "model"], num_args = 1.., value_name = "SELECTOR")]
    pub select: Vec<String>,
    /// The nodes to leave out
    #[arg(long, num_args = 1.., value_name = "SELECTOR")]
    pub exclude: Vec<String>,
    /// A selector from selectors.yml
    #[arg(long, value_name = "NAME")]
    pub selector: Option<String>,
    /// Keep only these kinds of node
    #[arg(long, alias = "resource-type", num_args = 1.., value_delimiter = ' ', value_name = "KIND")]
    pub resource_types: Vec<String>,
    /// Leave out these kinds of node
    #[arg(long, alias = "exclude-resource-type", num_args = 1.., value_delimiter = ' ', value_name = "KIND")]
    pub exclude_resource_types: Vec<String>,
}

#[derive(Args, Clone, Debug, Default, Serialize)]
pub struct WriteFlags {
    /// Rebuild incremental models and seeds from nothing; snapshots keep their history
    #[arg(long, short)]
    pub full_refresh: bool,
    /// Read no rows from refs and sources
    #[arg(long, default_value = "false")]
    pub empty: bool,
    /// Keep each test's failing rows in a table
    #[arg(long)]
    pub store_failures: bool,
    /// Run a model's tests before publishing it, and keep the old data if one fails
    #[arg(long)]
    pub audit_first: bool,
    /// Let a snapshot close most of its open keys as deleted
    #[arg(long)]
    pub allow_mass_delete: bool,
    /// The first moment, in UTC, of the batches of microbatch models
    #[arg(long, requires = "event_time_end", value_parser = moment::parse, value_name = "TIME")]
    #[serde(serialize_with = "without_zone")]
    pub event_time_start: Option<DateTime<Utc>>,
    /// The moment before which those batches end
    #[arg(long, requires = "event_time_start", value_parser = moment::parse, value_name = "TIME")]
    #[serde(serialize_with = "without_zone")]
    pub event_time_end: Option<DateTime<Utc>>,
    /// Read only a span of inputs that have an event_time: "3 days", or "{start: …, end: …}"
    #[arg(long, value_name = "SPAN")]
    pub sample: Option<String>,
}

/// As `dbt retry` can read it.
#[expect(clippy::ref_option, reason = "serde passes the field by reference")]
fn without_zone<S: Serializer>(time: &Option<DateTime<Utc>>, out: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.naive_utc()).serialize(out)
}

impl WriteFlags {
    pub fn sample_span(&self) -> Result<Option<(DateTime<Utc>, DateTime<Utc>)>> {
        self.sample.as_deref().map(moment::parse_span).transpose()
    }
}

#[derive(Args, Clone, Debug, Default, Serialize)]
pub struct NodeFlags {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    #[serde(flatten)]
    pub write: WriteFlags,
}

impl From<SelectionFlags> for NodeFlags {
    fn from(selection: SelectionFlags) -> Self {
        Self { selection, write: WriteFlags::default() }
    }
}
