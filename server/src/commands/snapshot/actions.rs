//! The subcommands that explore, mend or undo one snapshot.

use std::path::PathBuf;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::{Job, snapshot};
use tidemark_report::run::Level;
use tidemark_report::snapshot::{Changes, Found, Slice};

use super::tables::{changes_table, versions_table};
use crate::commands::export::save;
use crate::invocation::Invocation;
use crate::terminal::table;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show the versions of one key
    History {
        /// The snapshot's name
        snapshot: String,
        /// The key, with commas between its parts, or some text that it contains
        #[arg(allow_negative_numbers = true)]
        key: String,
    },
    /// Show the rows that were valid at a moment
    AsOf {
        /// The snapshot's name
        snapshot: String,
        /// Such as 2025-03-01, "2025-03-01 14:30+02" or now
        moment: String,
        /// Write all the rows to a CSV file
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
    },
    /// Show what changed between two moments
    Diff {
        /// The snapshot's name
        snapshot: String,
        /// The earlier moment
        from: String,
        /// The later moment
        #[arg(default_value = "now")]
        to: String,
        /// Write all the changes to a CSV file
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
    },
    /// Print the SQL for a point-in-time join
    JoinSql {
        /// The snapshot's name
        snapshot: String,
    },
    /// Show how the faults that --check finds would be mended
    Mend {
        /// The snapshot's name
        snapshot: String,
        /// Mend them, and keep the versions that are replaced in a table of their own
        #[arg(long)]
        apply: bool,
    },
    /// Show what undoing the last run would take back
    Undo {
        /// The snapshot's name
        snapshot: String,
        /// Undo it
        #[arg(long)]
        apply: bool,
    },
}

impl Action {
    pub fn snapshot(&self) -> &str {
        let (Self::History { snapshot, .. }
        | Self::AsOf { snapshot, .. }
        | Self::Diff { snapshot, .. }
        | Self::JoinSql { snapshot }
        | Self::Mend { snapshot, .. }
        | Self::Undo { snapshot, .. }) = self;
        snapshot
    }
}

pub fn act(action: &Action, job: &Job<'_>, invocation: &Invocation) -> Result<()> {
    let show = |changes: &Changes| {
        if !changes.rows.is_empty() {
            invocation.print(changes_table(changes));
        }
    };
    let closing = match action {
        Action::History { key, .. } => return history(job, key, invocation),
        Action::JoinSql { .. } => return snapshot::join_sql(job).map(|sql| invocation.print(sql)),
        Action::AsOf { moment, export: Some(path), .. } => {
            save(path, |out| snapshot::export_as_of(job, moment, out))?;
            format!("Wrote {}.", path.display())
        }
        Action::AsOf { moment, .. } => {
            let found = snapshot::as_of(job, moment, 0)?;
            invocation.print(table(&found.grid));
            format!("{} of {} rows", found.grid.rows.len(), found.total)
        }
        Action::Diff { from, to, export: Some(path), .. } => {
            save(path, |out| snapshot::export_diff(job, from, to, out))?;
            format!("Wrote {}.", path.display())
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
