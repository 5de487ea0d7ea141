//! The files around a project: installing its packages, creating it, and cleaning it.

mod archive;
mod clean;
mod edit;
mod git;
mod http;
mod hub;
mod install;
mod listing;
mod lock;
mod resolve;
mod starter;
mod versions;

pub use clean::clean;
pub use edit::add_package;
pub use hub::DEFAULT_HUB;
pub use install::{InstallOptions, Installed, Report, install};
pub use starter::{ProfileChoice, create_profile, create_project};

const PROJECT_FILE: &str = "dbt_project.yml";

/// Whether `name` can name a project, and so also a folder that leads nowhere else.
fn is_project_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
}
