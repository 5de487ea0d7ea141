//! `clean`.

use tidemark_project::Settings;
use tidemark_report::run::{Exit, Level};

use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    /// Accepted for dbt's sake: nothing outside the project is ever deleted
    #[arg(long = "clean-project-files-only", alias = "no-clean-project-files-only", hide = true)]
    _project_files_only: bool,
}

pub fn run(_: &Args, invocation: &Invocation) -> Ending {
    let removed = tidemark_packages::clean(&Settings::load(&invocation.load_options()?)?)?;
    let summary = if removed.is_empty() {
        "Nothing to clean".to_owned()
    } else {
        format!("Cleaned {}", removed.join(", "))
    };
    invocation.log(Level::Info, summary);
    Ok(Exit::Success)
}
