//! `compare`.

use chrono::{DateTime, SubsecRound, Utc};
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::Run;
use tidemark_engine::compare::{self, Action, Report};
use tidemark_project::NodeKind;
use tidemark_report::compare::{Comparison, DifferingRow, Scope, Verdict};
use tidemark_report::grid::Grid;
use tidemark_report::run::{Exit, Level, NodeResult, Status};

use crate::cli::{NodeFlags, SelectionFlags, moment};
use crate::invocation::{Ending, Failure, Invocation};
use crate::terminal::table;

/// How many differing cells of one row are printed.
const CELLS_SHOWN: usize = 4;
const PENDING_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub selection: SelectionFlags,
    /// Only rows from this moment on, in UTC: 2025-03-01, 2025-03-01T08:00:00 or "7 days"
    #[arg(long, alias = "event-time-start", value_parser = window_end, value_name = "TIME")]
    pub since: Option<DateTime<Utc>>,
    /// Only rows before this moment
    #[arg(long, alias = "event-time-end", value_parser = window_end, value_name = "TIME")]
    pub until: Option<DateTime<Utc>>,
    /// Only rows that meet this SQL condition
    #[arg(long = "where", value_name = "CONDITION")]
    pub filter: Option<String>,
}

fn window_end(text: &str) -> Result<DateTime<Utc>> {
    moment::parse(text)
        .or_else(|error| moment::parse_span(text).map(|(start, _)| start.trunc_subsecs(0)).map_err(|_| error))
}

pub fn run(args: &Args, invocation: &Invocation) -> Ending {
    let (run, results, reports) = perform(args, &Action::Compare, invocation)?;
    for report in &reports {
        print(invocation, report);
    }
    if reports.iter().any(|report| report.comparison.drift.total() > 0) {
        invocation.log(Level::Info, "\n`tidemark repair` with the same flags rewrites these keys; `--dry-run` shows what it would do.");
    }
    // Scripts take exit code 1 to mean drift, so a comparison that broke must not give it.
    let is_broken = results.iter().any(|result| matches!(result.status, Status::Error | Status::Skipped));
    invocation.exit_of(&run, &results).map(|exit| if is_broken { Exit::Aborted } else { exit })
}

pub(super) fn perform(
    args: &Args,
    action: &Action,
    invocation: &Invocation,
) -> Result<(Run, Vec<NodeResult>, Vec<Report>), Failure> {
    let scope = Scope { since: args.since, until: args.until, filter: args.filter.clone() };
    if scope.since.zip(scope.until).is_some_and(|(since, until)| since >= until) {
        let hint = "`--until` is the first moment after the window, so it must be later than `--since`";
        return Err(Diagnostic::new(format!("the window {scope} is empty")).hint(hint).into());
    }
    let run = invocation.select_where(
        &NodeFlags::from(args.selection.clone()),
        &[NodeKind::Model],
        compare::is_comparable,
    )?;
    if run.selected().next().is_none() {
        invocation
            .log(Level::Info, "Only incremental models are compared: every other is built anew by each run.");
    }
    let (results, reports) = compare::run(&run, &scope, action)?;
    if invocation.flags.write_json {
        compare::write_artifact(&run, &results, &reports)?;
    }
    Ok((run, results, reports))
}

/// Says nothing of a table that is equal in every column.
pub(super) fn print(invocation: &Invocation, report: &Report) {
    let found = &report.comparison;
    let remarks =
        found.column_changes.iter().map(|column| format!("The column {} {}.", column.name, column.note));
    let left_out =
        found.left_out.iter().map(|column| format!("Left out: {}, which {}.", column.name, column.note));
    let warnings = found.warnings.iter().map(|warning| format!("Note: {warning}."));
    let mut lines = remarks.chain(left_out).chain(warnings).collect_vec();
    if found.verdict == Verdict::Equal && lines.is_empty() && found.scope.is_whole() {
        return;
    }
    for finding in &found.causes {
        lines.push(format!(
            "{} {}: {}. {}",
            finding.count,
            found.unit(finding.count),
            finding.cause.label(),
            finding.advice
        ));
    }
    let differing = found.columns.iter().filter(|column| column.drift + column.pending > 0);
    let differing =
        differing.map(|column| format!("{} ({})", column.name, column.drift + column.pending)).join(", ");
    if !differing.is_empty() {
        lines.push(format!("Columns that differ: {differing}"));
    }
    if !report.samples.is_empty() {
        lines.push(table(&samples(found, &report.samples)));
    }
    let heading = format!("{} ({}, {}): {}", found.name, found.relation, found.scope, found.headline());
    let indented = lines.iter().flat_map(|text| text.lines()).map(|line| format!("\n  {line}")).join("");
    invocation.print(format!("\n{heading}{indented}"));
}

fn samples(found: &Comparison, rows: &[DifferingRow]) -> Grid {
    let key = found.key_positions();
    let name = |at: &usize| found.columns.get(*at).map_or_default(|column| column.name.clone());
    let has_cells = rows.iter().any(|row| !row.differing.is_empty());
    let mut columns = vec!["state".to_owned(), "difference".to_owned()];
    columns.extend(key.iter().map(name));
    columns
        .extend(["column", "in the table", "expected"].into_iter().filter(|_| has_cells).map(str::to_owned));
    let lines = |row: &DifferingRow| {
        let state = if row.pending { "pending" } else { "drift" };
        let mut start = vec![Some(state.to_owned()), Some(row.class.as_str().to_owned())];
        start.extend(key.iter().map(|at| row.cell(*at).map(str::to_owned)));
        let cells = row.differing.iter().take(CELLS_SHOWN).map(|at| {
            let [stored, expected] =
                [&row.stored, &row.expected].map(|side| side.as_ref()?.get(*at)?.clone());
            vec![Some(name(at)), stored, expected]
        });
        let blank = vec![Some(String::new()); if has_cells { 3 } else { 0 }];
        cells.pad_using(1, |_| blank.clone()).map(|cells| [start.clone(), cells].concat()).collect_vec()
    };
    let (pending, drift): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.pending);
    Grid {
        columns,
        rows: drift.into_iter().chain(pending.into_iter().take(PENDING_SHOWN)).flat_map(lines).collect(),
    }
}
