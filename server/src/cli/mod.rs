//! The grammar of the command line.

mod dot_env;
mod flags;
pub mod moment;
mod project_flags;
mod spelling;

use clap::{Arg, ArgAction, ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
pub use dot_env::load_dot_env;
pub use flags::{GlobalFlags, LogFormat, NodeFlags, SelectionFlags};

use crate::commands::{
    clean, compare, compile, debug, demo, deps, docs, freshness, init, lineage, list, nodes, operation,
    orphans, repair, retry, seed, serve, show, snapshot, user,
};

/// Runs dbt projects on PostgreSQL.
#[derive(Parser)]
#[command(name = "tidemark", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub flags: GlobalFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run seeds, snapshots, models and tests in order, and skip what lies below a failure
    Build(NodeFlags),
    /// Build models
    Run(NodeFlags),
    /// Run data tests and unit tests
    Test(nodes::TestArgs),
    /// Load the CSV files under seeds/
    Seed(seed::Args),
    /// Record what changed in each snapshot, or explore its history
    Snapshot(snapshot::Args),
    /// Hold incremental tables against their own full-refresh SQL
    Compare(compare::Args),
    /// Rewrite the rows in which incremental tables have drifted
    Repair(repair::Args),
    /// Check on sources
    #[command(subcommand)]
    Source(SourceCommand),
    #[command(hide = true)]
    Freshness(freshness::Args),
    /// Serve the web app
    Serve(serve::Args),
    /// Build and serve an example project on a private PostgreSQL
    Demo(demo::Args),
    /// Write or serve the static docs
    Docs(docs::Args),
    /// Show where a column comes from and what it feeds
    Lineage(lineage::Args),
    /// Check the project's files and write manifest.json
    Parse,
    /// List nodes
    #[command(name = "ls", visible_alias = "list")]
    List(list::Args),
    /// Render SQL into target/compiled
    Compile(compile::Args),
    /// Show the first rows of a model or a query
    Show(show::Args),
    /// Call a macro
    RunOperation(operation::Args),
    /// Repeat what failed or was skipped in the last command
    Retry(retry::Args),
    /// Make views of the relations in --state
    Clone(NodeFlags),
    /// List the relations that Tidemark built and no node owns any more
    Orphans(orphans::Args),
    /// Install the project's packages
    Deps(deps::Args),
    /// Check the project's settings and the connection
    Debug(debug::Args),
    /// Delete the folders named in clean-targets
    Clean(clean::Args),
    /// Start a new project
    Init(init::Args),
    /// Manage the accounts and tokens of the web app
    User(user::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum SourceCommand {
    /// Check how old each source's data is
    #[command(alias = "snapshot-freshness")]
    Freshness(freshness::Args),
}

/// What a command leaves in the run history.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    /// Its results become each node's latest.
    Builds,
    /// It is listed, but says nothing of the nodes' health.
    Looks,
}

/// Every `words` leaves out the program's name.
impl Cli {
    pub fn grammar() -> clap::Command {
        let version = Arg::new("version").long("version").short('V').short_alias('v').help("Print version");
        let show_seeds = Arg::new("show").long("show").action(ArgAction::SetTrue).hide(true);
        spelling::extend(Self::command())
            .disable_version_flag(true)
            .arg(version.action(ArgAction::Version).help_heading(None))
            .mut_subcommand("build", |build| build.arg(show_seeds))
    }

    /// The words, then the `DBT_*` variables, then the `flags:` of the project that they lead to.
    pub fn of_terminal(words: &[String]) -> Result<Self, clap::Error> {
        let matches = Self::matches(words)?;
        let mut cli = Self::from_arg_matches(&matches)?;
        project_flags::adopt(&mut cli.flags, &matches);
        Ok(cli)
    }

    /// The words and nothing else.
    pub fn of_words(words: &[String]) -> Result<Self, clap::Error> {
        Self::from_arg_matches(&Self::grammar().try_get_matches_from(spelling::normalise(words))?)
    }

    /// The words, then the `DBT_*` variables.
    pub fn matches(words: &[String]) -> Result<ArgMatches, clap::Error> {
        spelling::with_variables(Self::grammar()).try_get_matches_from(spelling::normalise(words))
    }
}

impl Command {
    /// dbt's name for it: `flags.WHICH`.
    pub fn which(&self) -> &'static str {
        match self {
            Self::Build(_) => "build",
            Self::Run(_) | Self::Compare(_) | Self::Repair(_) => "run",
            Self::Test(_) => "test",
            Self::Seed(_) => "seed",
            Self::Snapshot(_) => "snapshot",
            Self::Source(_) | Self::Freshness(_) => "freshness",
            Self::Docs(_) => "generate",
            Self::List(_) => "list",
            Self::Compile(_) | Self::Serve(_) | Self::Demo(_) | Self::Lineage(_) => "compile",
            Self::Show(_) => "show",
            Self::RunOperation(_) => "run-operation",
            Self::Retry(_) => "retry",
            Self::Clone(_) => "clone",
            Self::Deps(_) => "deps",
            Self::Debug(_) => "debug",
            Self::Clean(_) => "clean",
            Self::Init(_) => "init",
            Self::Parse | Self::Orphans(_) | Self::User(_) | Self::Completions { .. } => "parse",
        }
    }

    /// `None` for a command that is not recorded.
    pub fn history(&self) -> Option<History> {
        match self {
            Self::Build(_)
            | Self::Run(_)
            | Self::Test(_)
            | Self::Retry(_)
            | Self::Clone(_)
            | Self::Source(_)
            | Self::Freshness(_) => Some(History::Builds),
            Self::Seed(args) => args.history(),
            Self::Snapshot(args) => args.history(),
            Self::Compare(_) | Self::Repair(_) | Self::RunOperation(_) => Some(History::Looks),
            _ => None,
        }
    }

    /// Whether the terminal gives a line to every node, and not only to those that fail.
    pub fn lists_nodes(&self) -> bool {
        !matches!(self, Self::Compile(_) | Self::Docs(_) | Self::Show(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Cli {
        Cli::of_words(&shlex::split(line).unwrap()).unwrap()
    }

    #[test]
    fn the_grammar_is_consistent() {
        Cli::grammar().debug_assert();
    }

    #[test]
    fn takes_flags_in_dbts_spellings() {
        let cli =
            parse("--no-partial-parse --log-path logs -x run -m a b --defer --no-defer -s c --no-write-json");
        assert!(
            cli.flags.fail_fast == Some(true) && !cli.flags.defer && !cli.flags.write_json && cli.flags.print
        );
        let Command::Run(nodes) = cli.command else { panic!("not a run") };
        assert_eq!(nodes.selection.select, ["a", "b", "c"]);
    }
}
