//! `lineage`.

use itertools::Itertools;
use tidemark_diagnostic::Context;
use tidemark_engine::columns::ColumnLineage;
use tidemark_report::columns::Step;
use tidemark_report::run::Exit;

use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    /// MODEL.COLUMN, or SOURCE.TABLE.COLUMN
    #[arg(required = true, value_name = "COLUMN")]
    columns: Vec<String>,
    /// Print one JSON object for each column
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let lineage = ColumnLineage::new(&invocation.engine()?);
    for written in &args.columns {
        let (node, column) = lineage.find(written)?;
        let trace = lineage.trace(node, &column, usize::MAX);
        invocation.print(if args.json {
            serde_json::to_string(&trace).context("cannot write the lineage")?
        } else {
            let above = if trace.column.unknown.is_some() { "unknown" } else { "no other column" };
            let (upstream, downstream) =
                (tree(&trace.upstream, above), tree(&trace.downstream, "no other column"));
            format!("{}\n\ncomes from\n{upstream}\n\nfeeds\n{downstream}", line(&trace.column))
        });
    }
    Ok(Exit::Success)
}

fn tree(steps: &[Step], when_empty: &str) -> String {
    let lines = steps.iter().map(|step| format!("{}{}", "  ".repeat(step.depth + 1), line(step)));
    lines.pad_using(1, |_| format!("  {when_empty}")).join("\n")
}

fn line(step: &Step) -> String {
    let repeated = if step.repeated { ", see above" } else { "" };
    format!("{} ({}{repeated})", step.label(), step.remark())
}
