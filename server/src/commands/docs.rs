//! `docs generate` and `docs serve`: dbt's artifacts and the static site.

use std::net::IpAddr;

use tidemark_diagnostic::Diagnostic;
use tidemark_engine::catalog::{self, Tables};
use tidemark_engine::{Task, artifacts};
use tidemark_project::{Node, NodeKind, Settings};
use tidemark_report::run::{Exit, Level};

use super::compile::COMPILED_KINDS;
use super::serve::parse_host;
use crate::backend::catalog::export;
use crate::cli::{NodeFlags, SelectionFlags};
use crate::invocation::{Ending, Invocation};
use crate::web;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write manifest.json, catalog.json and a site that any file host can serve
    Generate(Generate),
    /// Serve the site that `docs generate` wrote
    Serve(Serve),
}

#[derive(clap::Args)]
struct Generate {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Leave compiled SQL out of manifest.json
    #[arg(long, overrides_with = "compile")]
    no_compile: bool,
    #[arg(long, hide = true)]
    compile: bool,
    /// Read no columns from the database
    #[arg(long)]
    empty_catalog: bool,
    /// Also write the whole site as one file, static_index.html
    #[arg(long = "static")]
    one_file: bool,
}

#[derive(clap::Args)]
struct Serve {
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The address to listen on; the site asks nobody to sign in
    #[arg(long, default_value = "127.0.0.1", value_parser = parse_host)]
    host: IpAddr,
    /// Accepted for dbt's sake: no browser is ever opened
    #[arg(long, alias = "browser", hide = true)]
    no_browser: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    match &args.action {
        Action::Generate(args) => generate(args, invocation),
        Action::Serve(args) => serve(args, invocation),
    }
}

fn generate(args: &Generate, invocation: &Invocation) -> Ending {
    let invocation = invocation
        .with_args([("static", args.one_file.into()), ("empty_catalog", args.empty_catalog.into())]);
    let kinds = [COMPILED_KINDS.as_slice(), &[NodeKind::Source]].concat();
    let run = invocation.select(&NodeFlags::from(args.selection.clone()), &kinds)?;
    let engine = run.engine();
    let tables = if args.empty_catalog {
        Tables::new()
    } else {
        let nodes: Vec<&Node> = run.selected().filter(|node| node.has_relation()).collect();
        catalog::read_tables(&engine.session(), &nodes)
            .map_err(|error| error.note("`--empty-catalog` writes the docs without the tables' columns"))?
    };
    let mut results = if args.no_compile { Vec::new() } else { run.execute(Task::Compile)? };
    results.retain(|result| result.kind != NodeKind::Source.as_str());
    if invocation.exit_of(&run, &results)? != Exit::Success {
        invocation.write_artifacts(&run, &results)?;
        return Err(Diagnostic::new("no docs were written, since not every node compiles")
            .hint("fix the errors above, or pass `--no-compile`")
            .into());
    }
    let write_artifacts = || {
        // Without results of its own, it leaves those of the last run for `retry`.
        if args.no_compile {
            artifacts::write_manifest(&run)
        } else {
            invocation.write_artifacts(&run, &results)
        }?;
        catalog::write_catalog_json(&run, &tables)
    };
    let (written, site) = rayon::join(write_artifacts, || export::write_site(engine, &tables, args.one_file));
    let site = written.and(site)?;
    invocation.log(Level::Info, format!("Wrote catalog.json, and the docs site in {}.", site.display()));
    Ok(Exit::Success)
}

fn serve(args: &Serve, invocation: &Invocation) -> Ending {
    let site = Settings::load(&invocation.load_options()?)?.target_path.join(export::FOLDER);
    if !site.join("index.html").is_file() {
        let error = Diagnostic::new(format!("there are no docs in {}", site.display()));
        return Err(error
            .hint("run `tidemark docs generate` first, or `tidemark serve` for the live app")
            .into());
    }
    web::serve_site(site, (args.host, args.port).into(), |url| {
        invocation.print(format!("The docs are at {url}"));
    })?;
    Ok(Exit::Success)
}
