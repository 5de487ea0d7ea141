//! Turns the causes of drift into advice.

use chrono::DateTime;
use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_report::compare::{Cause, Comparison, Finding};
use tidemark_warehouse::literal;

use super::examine::Summary;
use super::subject::Subject;
use super::values::Side;
use crate::Job;

const HOUR: f64 = 3_600.0;
const DAY: f64 = 24.0 * HOUR;

/// Fills in the causes, most frequent first, and the lookback.
pub(super) fn explain(
    job: &Job,
    subject: &Subject,
    summary: &Summary,
    comparison: &mut Comparison,
) -> Result<()> {
    comparison.lookback =
        summary.oldest_late.as_deref().map(|oldest| lookback(job, subject, oldest)).transpose()?.flatten();
    let mut causes: Vec<Finding> = Vec::new();
    for (cause, count) in summary.groups.iter().filter_map(|group| Some((group.cause?, group.count))) {
        match causes.iter_mut().find(|finding| finding.cause == cause) {
            Some(finding) => finding.count += count,
            None => causes.push(Finding { cause, count, advice: advice(cause, subject, comparison) }),
        }
    }
    causes.sort_by_key(|finding| (std::cmp::Reverse(finding.count), finding.cause as u8));
    if subject.sql_changed
        && !causes.is_empty()
        && causes.iter().all(|finding| finding.cause != Cause::SqlChanged)
    {
        comparison
            .warnings
            .push(format!("{}, which may explain some of the drift", Cause::SqlChanged.label()));
    }
    if subject.is_keyless() && comparison.drift.missing > 0 && comparison.drift.extra > 0 {
        let warning = "without a key, a changed row counts as one missing and one extra; name one under `meta.tidemark.compare.key`";
        comparison.warnings.push(warning.to_owned());
    }
    comparison.causes = causes;
    Ok(())
}

/// How far behind the table's watermark the oldest late row lies. `None` when it is not behind at all.
fn lookback(job: &Job, subject: &Subject, oldest: &str) -> Result<Option<String>> {
    let Some(column) = subject.watermark.and_then(|at| subject.columns.get(at)) else { return Ok(None) };
    let (oldest, newest) = (
        format!("{}::{}", literal(oldest), column.kind.sql()),
        format!("max({})", column.value(Side::Stored)),
    );
    let seconds = |moment: &str| format!("extract(epoch from {moment})");
    let answer = |value: String, from: &str| -> Result<_> {
        Ok(job.session.query(&format!("select {value} {from}"))?.text(0, 0).map(str::to_owned))
    };
    if let Some(batches) = subject.batches.as_ref().filter(|_| column.kind.is_time()) {
        let at = answer(format!("floor({})", seconds(&oldest)), "")?
            .and_then(|at| DateTime::from_timestamp(at.parse().ok()?, 0));
        return Ok(at.map(|at| format!("{} batches of one {}", batches.lookback_to(at), batches.size)));
    }
    let from = format!("from {}", subject.table);
    if column.kind.is_number() {
        return Ok(answer(format!("{newest}::numeric - {oldest}::numeric"), &from)?
            .filter(|gap| !gap.starts_with('-')));
    }
    if !column.kind.is_time() {
        return Ok(None);
    }
    let gap = answer(format!("{} - {}", seconds(&newest), seconds(&oldest)), &from)?
        .and_then(|gap| gap.parse::<f64>().ok());
    Ok(gap.filter(|gap| gap.is_finite() && *gap >= 0.0).map(|gap| {
        // One more than fits, so that it also serves a filter written with `>`.
        let (length, unit) = if gap < DAY { (HOUR, "hour") } else { (DAY, "day") };
        let count = (gap / length).floor() + 1.0;
        format!("{count} {unit}{}", if count > 1.0 { "s" } else { "" })
    }))
}

fn advice(cause: Cause, subject: &Subject, comparison: &Comparison) -> String {
    let watermark = comparison.watermark.as_deref().unwrap_or("the watermark");
    let differing = || {
        subject
            .columns
            .iter()
            .zip(&comparison.columns)
            .filter(|(_, found)| found.drift > 0)
            .map(|(column, _)| column)
    };
    match cause {
        Cause::Late => match &comparison.lookback {
            Some(lookback) => format!("A lookback of {lookback} on {watermark} would have caught them."),
            None => format!("The incremental filter passes over them, whatever {watermark} says."),
        },
        Cause::UnmovedWatermark | Cause::NotSelected if differing().next().is_some() && differing().all(|column| column.kind.is_float()) => {
            "Only floating-point columns differ. If that is rounding, set `meta.tidemark.compare.tolerance`.".to_owned()
        }
        Cause::UnmovedWatermark => format!("Their {watermark} stayed the same, so no lookback is sure to find them. Make it follow every input."),
        Cause::NullWatermark => format!("A comparison with {watermark} is never true for them. Give it a value, or select NULL too."),
        Cause::Gone => "No run deletes them. `repair --delete-extra` does, unless the table is meant to keep them.".to_owned(),
        Cause::SqlChanged => "Older rows were written by the earlier SQL. Repair them, or run a full refresh.".to_owned(),
        Cause::WrittenTwice => "Runs added rows that were already there. Check `unique_key`, the strategy and any predicates.".to_owned(),
        Cause::NextRunDiffers => "The incremental SQL computes them from part of their input, or the run adds them beside their old rows.".to_owned(),
        Cause::Clock => {
            let columns = differing().filter(|column| column.varies).map(|column| &column.name).join(", ");
            format!("Compute {columns} in a view, or name it under `meta.tidemark.compare.ignore`.")
        }
        Cause::NotSelected => "Name the column that the filter goes by under `meta.tidemark.compare.watermark` for a closer diagnosis.".to_owned(),
    }
}
