//! `snapshot`: run, preview or check snapshots, and explore, mend or undo one.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use itertools::{EitherOrBoth, Itertools};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::{Job, Outcome, Task, snapshot};
use tidemark_project::NodeKind;
use tidemark_report::grid::Grid;
use tidemark_report::run::{Exit, Level, Status};
use tidemark_report::snapshot::{Changes, Found, KeyHistory, RowChange, Slice};

use crate::cli::{History, NodeFlags};
use crate::invocation::{Ending, Invocation};
use crate::terminal::table;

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

#[derive(clap::Subcommand)]
enum Action {
    /// Show the versions of one key
    History {
        snapshot: String,
        /// The key, with commas between its parts, or some text that it contains
        #[arg(allow_negative_numbers = true)]
        key: String,
    },
    /// Show the rows that were valid at a moment
    AsOf {
        snapshot: String,
        /// Such as 2025-03-01, "2025-03-01 14:30+02" or now
        moment: String,
        /// Write all the rows to a CSV file
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
    },
    /// Show what changed between two moments
    Diff {
        snapshot: String,
        from: String,
        #[arg(default_value = "now")]
        to: String,
        /// Write all the changes to a CSV file
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
    },
    /// Print the SQL for a point-in-time join
    JoinSql { snapshot: String },
    /// Show how the faults that --check finds would be mended
    Mend {
        snapshot: String,
        /// Mend them, and keep the versions that are replaced in a table of their own
        #[arg(long)]
        apply: bool,
    },
    /// Show what undoing the last run would take back
    Undo {
        snapshot: String,
        /// Undo it
        #[arg(long)]
        apply: bool,
    },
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

impl Action {
    fn snapshot(&self) -> &str {
        let (Self::History { snapshot, .. }
        | Self::AsOf { snapshot, .. }
        | Self::Diff { snapshot, .. }
        | Self::JoinSql { snapshot }
        | Self::Mend { snapshot, .. }
        | Self::Undo { snapshot, .. }) = self;
        snapshot
    }
}

fn act(action: &Action, job: &Job<'_>, invocation: &Invocation) -> Result<()> {
    let show = |changes: &Changes| {
        if !changes.rows.is_empty() {
            invocation.print(changes_table(changes));
        }
    };
    let closing = match action {
        Action::History { key, .. } => return history(job, key, invocation),
        Action::JoinSql { .. } => return snapshot::join_sql(job).map(|sql| invocation.print(sql)),
        Action::AsOf { moment, export: Some(path), .. } => {
            save(path, |out| snapshot::export_as_of(job, moment, out))?
        }
        Action::AsOf { moment, .. } => {
            let found = snapshot::as_of(job, moment, 0)?;
            invocation.print(table(&found.grid));
            format!("{} of {} rows", found.grid.rows.len(), found.total)
        }
        Action::Diff { from, to, export: Some(path), .. } => {
            save(path, |out| snapshot::export_diff(job, from, to, out))?
        }
        Action::Diff { from, to, .. } => {
            snapshot::diff(job, from, to, Slice::default()).inspect(show)?.counts.to_string()
        }
        Action::Mend { apply, .. } => {
            let mending = if *apply {
                snapshot::mend(job, None)
            } else {
                snapshot::preview_mend(job, Slice::default())
            }?;
            for finding in &mending.findings {
                invocation.log(Level::Info, finding.to_string());
            }
            show(&mending.changes);
            match mending.backup {
                Some(backup) => format!("Mended. The versions as they were are kept in {backup}."),
                None if mending.findings.is_empty() => "The history is sound.".into(),
                None => "Nothing was written. Add --apply to mend these versions.".into(),
            }
        }
        Action::Undo { apply: true, .. } => {
            format!("Undid the run that recorded {}.", snapshot::undo(job, None)?.counts)
        }
        Action::Undo { .. } => {
            let counts = snapshot::last_changes(job, Slice::default()).inspect(show)?.counts;
            format!("The last run recorded {counts}. Add --apply to undo it.")
        }
    };
    invocation.log(Level::Info, closing);
    Ok(())
}

fn history(job: &Job<'_>, key: &str, invocation: &Invocation) -> Result<()> {
    match snapshot::search(job, key)? {
        Found::Key(history) => {
            if history.omitted > 0 {
                invocation.log(Level::Info, format!("{} older versions are not shown.", history.omitted));
            }
            invocation.print(versions_table(history));
        }
        Found::Candidates(keys) if keys.is_empty() => {
            return Err(Diagnostic::new(format!("no key of `{}` contains `{key}`", job.node.name)));
        }
        Found::Candidates(keys) => {
            invocation.log(Level::Info, "Several keys match. Name one of them:");
            invocation.print(keys.join("\n"));
        }
    }
    Ok(())
}

/// A failed export leaves the file that was there.
fn save(path: &Path, export: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<String> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    let mut out = BufWriter::new(draft.as_file());
    export(&mut out)?;
    out.flush()?;
    fs_err::rename(draft.path(), path)?;
    Ok(format!("Wrote {}.", path.display()))
}

fn versions_table(history: KeyHistory) -> String {
    let columns =
        ["valid from".to_owned(), "valid to".to_owned()].into_iter().chain(history.columns).collect();
    let mut rows = Vec::new();
    let mut previous = None;
    for version in &history.versions {
        let end = version.valid_to.as_deref().unwrap_or("open");
        let end = if version.is_deletion { format!("{end} (deleted)") } else { end.to_owned() };
        let cells = marked(previous.replace(version.cells.as_slice()), Some(&version.cells));
        rows.push([version.valid_from.clone(), Some(end)].into_iter().chain(cells).collect());
    }
    table(&Grid { columns, rows })
}

fn changes_table(changes: &Changes) -> String {
    let columns = std::iter::once("change".to_owned()).chain(changes.columns.iter().cloned()).collect();
    let row = |RowChange { change, before, after, .. }: &RowChange| {
        std::iter::once(Some(change.as_str().to_owned()))
            .chain(marked(before.as_deref(), after.as_deref()))
            .collect()
    };
    let shown = table(&Grid { columns, rows: changes.rows.iter().map(row).collect() });
    match changes.counts.total().saturating_sub(changes.rows.len() as u64) {
        0 => shown,
        more => format!("{shown}\n… and {more} more"),
    }
}

/// The cells of a row, with both values where they differ.
fn marked(before: Option<&[Option<String>]>, after: Option<&[Option<String>]>) -> Vec<Option<String>> {
    let cell = |pair: EitherOrBoth<&Option<String>>| match pair {
        EitherOrBoth::Both(old, new) if old != new => {
            Some([old, new].map(|value| value.as_deref().unwrap_or("NULL")).join(" → "))
        }
        same => same.into_right().clone(),
    };
    before.unwrap_or_default().iter().zip_longest(after.unwrap_or_default()).map(cell).collect()
}
