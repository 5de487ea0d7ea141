//! `debug`: what was found, and whether the database answers.

use tidemark_project::{Settings, Target};
use tidemark_report::run::{Exit, Level};

use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    /// Check the connection alone
    #[arg(long)]
    connection: bool,
    /// Print the folder that holds profiles.yml
    #[arg(long)]
    config_dir: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let options = invocation.load_options()?;
    if args.config_dir {
        let target = Target::load(&options)?;
        invocation.print(target.file.parent().unwrap_or(&target.file).display().to_string());
        return Ok(Exit::Success);
    }
    let show = |name: &str, value: &str| invocation.print(format!("{name:>12}: {value}"));
    let mut problems = Vec::new();
    show(
        "version",
        &format!("{} (follows dbt {})", env!("CARGO_PKG_VERSION"), tidemark_project::DBT_VERSION),
    );
    if !args.connection {
        match Settings::load(&options) {
            Ok(settings) => {
                show("project", &format!("{} in {}", settings.package.name, settings.package.root.display()));
            }
            Err(errors) => problems.extend(errors),
        }
    }
    match Target::load(&options) {
        Ok(target) => {
            show("profile", &format!("{} in {}", target.profile_name, target.file.display()));
            show(
                "target",
                &format!("{} (schema {}, {} threads)", target.name, target.schema, target.threads),
            );
            show(
                "database",
                &format!("{} at {}:{} as {}", target.database, target.host, target.port, target.user),
            );
            let sql = "select current_setting('server_version'), current_user, current_setting('TimeZone'),
                              current_setting('search_path'), (select ssl from pg_stat_ssl where pid = pg_backend_pid())";
            match tidemark_engine::warehouse_of(&target).session().query(sql) {
                Ok(found) => {
                    for (column, name) in
                        ["PostgreSQL", "role", "time zone", "search path"].into_iter().enumerate()
                    {
                        show(name, found.text(0, column).unwrap_or_default());
                    }
                    show("encrypted", if found.is_true(0, 4) { "yes" } else { "no" });
                }
                Err(error) => problems.push(error),
            }
        }
        Err(errors) => problems.extend(errors),
    }
    problems.dedup();
    if problems.is_empty() {
        invocation.print("All checks passed!");
        return Ok(Exit::Success);
    }
    for problem in problems {
        invocation.log(Level::Error, problem.to_string());
    }
    Ok(Exit::Failure)
}
