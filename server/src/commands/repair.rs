//! `repair`.

use itertools::Itertools;
use tidemark_diagnostic::Diagnostic;
use tidemark_engine::Run;
use tidemark_engine::compare::{Action, RepairRequest, Report, downstream_tables};
use tidemark_project::Node;
use tidemark_report::compare::RepairPlan;
use tidemark_report::run::{Level, Status};

use super::compare;
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
#[group(id = "repair")]
pub struct Args {
    #[command(flatten)]
    pub compared: compare::Args,
    /// Also delete the rows whose keys the model no longer gives
    #[arg(long)]
    delete_extra: bool,
    /// Show what would be written, and write nothing
    #[arg(long, alias = "preview")]
    dry_run: bool,
    /// Put back the rows that the last repair replaced
    #[arg(long, conflicts_with_all = ["delete_extra", "dry_run", "expect", "since", "until", "filter"])]
    undo: bool,
    /// Stop unless the drift has this fingerprint, from compare.json
    #[arg(long, value_name = "FINGERPRINT")]
    expect: Option<String>,
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let action = match (args.dry_run, args.undo) {
        (true, _) => Action::Preview,
        (_, true) => Action::Undo,
        _ => Action::Repair(RepairRequest {
            delete_extra: args.delete_extra,
            expected_fingerprint: args.expect.clone(),
        }),
    };
    let (run, results, reports) = compare::perform(&args.compared, &action, invocation)?;
    if args.undo && results.iter().all(|result| result.status == Status::NoOp) {
        let hint = "only each table's last repair is kept, and it can be undone once";
        return Err(Diagnostic::new("there is no repair to undo").hint(hint).into());
    }
    for report in &reports {
        compare::print(invocation, report);
        let plan = report.repaired.unwrap_or_else(|| RepairPlan::of(&report.comparison, args.delete_extra));
        if args.dry_run {
            invocation
                .print(format!("\nA repair of {} would have this effect: {plan}.", report.comparison.name));
        }
        if plan.keep > 0 && !args.undo {
            invocation.log(
                Level::Info,
                "Extra rows may be history that the source has purged. `--delete-extra` deletes them.",
            );
        }
        if args.undo || plan.writes() > 0 {
            name_what_follows(&run, report, invocation);
        }
    }
    invocation.exit_of(&run, &results)
}

fn name_what_follows(run: &Run, report: &Report, invocation: &Invocation) {
    let (project, name) = (&run.engine().project, &report.comparison.name);
    let tables = project
        .by_unique_id(&report.comparison.unique_id)
        .into_iter()
        .flat_map(|node| downstream_tables(project, node));
    let tables = tables.map(Node::label).join(", ");
    if !tables.is_empty() {
        invocation.log(Level::Info, format!("Built from {name}, and to be rebuilt afterwards: {tables}"));
    }
    if report.repaired.is_some() {
        invocation.log(
            Level::Info,
            format!("`tidemark repair --select {name} --undo` puts the replaced rows back."),
        );
    }
}
