//! `init`.

use std::path::Path;

use console::Term;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_packages::{ProfileChoice, create_profile, create_project};
use tidemark_project::{Settings, Target};
use tidemark_report::run::{Exit, Level};

use crate::invocation::{Ending, Invocation};

const CONNECTION_HELP: &str = "Set PGHOST, PGUSER, PGPASSWORD and PGDATABASE, or edit profiles.yml.";

#[derive(clap::Args)]
pub struct Args {
    /// The name of the project and of its folder
    name: Option<String>,
    /// Write no profiles.yml
    #[arg(long, short)]
    skip_profile_setup: bool,
    /// Accepted for dbt's sake: the connection is not tried
    #[arg(long = "skip-debug", hide = true)]
    _skip_debug: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let options = invocation.load_options()?;
    if let (None, Ok(settings)) = (&args.name, Settings::load(&options)) {
        let message = if args.skip_profile_setup || Target::load(&options).is_ok() {
            "This project is set up already.".to_owned()
        } else {
            format!("Wrote {}\n{CONNECTION_HELP}", create_profile(&settings.package.root)?.display())
        };
        invocation.log(Level::Info, message);
        return Ok(Exit::Success);
    }
    let name = args.name.clone().map_or_else(ask_for_name, Ok)?;
    let named = options.profile.as_deref().or(args.skip_profile_setup.then_some(&name));
    let parent = options.project_dir.as_deref().unwrap_or(Path::new(""));
    let root = create_project(parent, &name, named.map_or(ProfileChoice::New, ProfileChoice::Named))?;
    let connection =
        named.map_or(CONNECTION_HELP.to_owned(), |profile| format!("It uses the profile `{profile}`."));
    let root = root.display();
    invocation
        .log(Level::Info, format!("Created {root}\n{connection}\nThen run: cd {root} && tidemark build"));
    Ok(Exit::Success)
}

fn ask_for_name() -> Result<String> {
    let terminal = Term::stderr();
    if !terminal.is_term() {
        return Err(Diagnostic::new("the new project needs a name").hint("run `tidemark init my_project`"));
    }
    terminal.write_str("Name of the project (letters, digits, underscores): ")?;
    Ok(terminal.read_line()?.trim().to_owned())
}
