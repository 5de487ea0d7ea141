//! `deps`.

use tidemark_packages::{DEFAULT_HUB, InstallOptions, Installed};
use tidemark_project::Settings;
use tidemark_report::run::{Exit, Level};

use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    /// Choose the newest allowed versions, whatever package-lock.yml says
    #[arg(long)]
    upgrade: bool,
    /// Write package-lock.yml, and install nothing
    #[arg(long)]
    lock: bool,
    /// First add a package to the list, such as dbt-labs/dbt_utils@1.3.0
    #[arg(long, value_name = "NAME@VERSION")]
    add_package: Option<String>,
    /// Where the added package comes from
    #[arg(long, default_value = "hub", value_parser = ["hub", "git", "local"], requires = "add_package")]
    source: String,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let load = invocation.load_options()?;
    let settings = Settings::load(&load)?;
    if let Some(package) = &args.add_package {
        let file = tidemark_packages::add_package(&settings.package.root, package, &args.source)?;
        invocation.log(Level::Info, format!("Added {package} to {file}"));
    }
    let hub = std::env::var("DBT_PACKAGE_HUB_URL").ok().filter(|address| !address.is_empty());
    let options = InstallOptions {
        hub: hub.unwrap_or_else(|| DEFAULT_HUB.to_owned()),
        vars: load.vars,
        upgrade: args.upgrade,
        lock_only: args.lock,
        checks_dbt_version: !load.no_version_check,
    };
    let report = tidemark_packages::install(&settings, &options)?;
    for package in &report.packages {
        invocation.log(Level::Info, describe(if args.lock { "Locked" } else { "Installed" }, package));
    }
    if report.packages.is_empty() {
        invocation.log(Level::Info, "No packages are listed in packages.yml");
    }
    if report.wrote_lock {
        invocation.log(Level::Info, "Wrote package-lock.yml");
    }
    invocation.warn(&settings, &report.warnings)?;
    Ok(Exit::Success)
}

fn describe(action: &str, Installed { name, origin, version, newest }: &Installed) -> String {
    let version = version.as_ref().map_or_default(|version| format!(" {version}"));
    let newest = newest.as_ref().map_or_default(|newest| format!(" ({newest} is available)"));
    format!("{action} {name}{version} from {origin}{newest}")
}
