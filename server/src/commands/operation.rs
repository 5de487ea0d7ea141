//! `run-operation`.

use tidemark_engine::operation;
use tidemark_project::parse_vars;

use crate::cli::NodeFlags;
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    /// `name` or `package.name`
    #[arg(value_name = "MACRO", required_unless_present = "sql")]
    name: Option<String>,
    /// The macro's arguments, as a YAML mapping
    #[arg(long = "args", value_name = "YAML", default_value = "{}")]
    arguments: String,
    /// Run this SQL, which may use Jinja, rather than a macro
    #[arg(long, conflicts_with = "name")]
    sql: Option<String>,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let arguments = parse_vars(&args.arguments, "--args")?;
    let invocation = invocation.with_args([
        ("macro", args.name.clone().into()),
        ("args", arguments.clone().into()),
        ("sql", args.sql.clone().into()),
    ]);
    let run = invocation.select(&NodeFlags::default(), &[])?;
    let results = [match (&args.name, &args.sql) {
        (Some(name), _) => operation::call_macro(&run, name, &arguments),
        (None, sql) => operation::run_sql(&run, sql.as_deref().unwrap_or_default()),
    }];
    invocation.write_artifacts(&run, &results)?;
    invocation.exit_of(&run, &results)
}
