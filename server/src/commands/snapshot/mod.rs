//! `snapshot`: run, preview or check snapshots.

mod actions;
mod tables;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::{Job, Outcome, Task, snapshot};
use tidemark_project::NodeKind;
use tidemark_report::run::{Exit, Status};
use tidemark_report::snapshot::Slice;

use self::actions::{Action, act};
use self::tables::changes_table;
use crate::cli::{History, NodeFlags};
use crate::invocation::{Ending, Invocation};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    nodes: NodeFlags,
    /// Show what a run would record, and write nothing
    #[arg(long, conflicts_with = "check")]
    dry_run: bool,
    /// Look for doubled, overlapping, negative and future-dated versions, and write nothing
    #[arg(long)]
    check: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

impl Args {
    pub fn history(&self) -> Option<History> {
        match self.action {
            None if self.dry_run || self.check => Some(History::Looks),
            None => Some(History::Builds),
            Some(Action::Mend { apply: true, .. } | Action::Undo { apply: true, .. }) => Some(History::Looks),
            Some(_) => None,
        }
    }
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    if let Some(action) = &args.action {
        if args.dry_run || args.check {
            return Err(Diagnostic::new("--dry-run and --check take no subcommand")
                .hint("`mend` and `undo` write nothing unless they are given --apply")
                .into());
        }
        let engine = invocation.engine()?;
        act(action, &engine.job(engine.project.find(NodeKind::Snapshot, action.snapshot())?), invocation)?;
        return Ok(Exit::Success);
    }
    let run = invocation.select(&args.nodes, &[NodeKind::Snapshot])?;
    let results = match args {
        Args { dry_run: true, .. } => run.each(&|job| dry_run(job, invocation)),
        Args { check: true, .. } => run.each(&check),
        _ => return invocation.execute(&run, Task::Run),
    };
    invocation.exit_of(&run, &results)
}

fn dry_run(job: &Job<'_>, invocation: &Invocation) -> Result<Outcome> {
    let preview = snapshot::preview(job, Slice::default())?;
    if !preview.changes.rows.is_empty() {
        invocation.print(format!("{}\n{}", job.node.name, changes_table(&preview.changes)));
    }
    let message = format!("would record {}", preview.summary.counts);
    Ok(Outcome { message: Some(message), rows: None, ..snapshot::conclude(job, &preview.summary) })
}

fn check(job: &Job<'_>) -> Result<Outcome> {
    let findings = match snapshot::check(job)? {
        None => return Ok(Outcome::success("no history yet", None)),
        Some(findings) if findings.is_empty() => {
            return Ok(Outcome { status: Status::Pass, ..Outcome::success("sound", None) });
        }
        Some(findings) => findings,
    };
    let error = Diagnostic::new(format!("the history in {} is not sound", job.relation().label()))
        .hint(format!("see how it would be mended with `tidemark snapshot mend {}`", job.node.name));
    Ok(Outcome::default().with_error(Status::Fail, findings.iter().fold(error, Diagnostic::note)))
}
