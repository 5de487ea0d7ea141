//! A data test: a query for the rows that should not exist.

use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Node, NodeKind, Severity, WarningAction};
use tidemark_report::run::Status;
use tidemark_template::{Macro, Value, value};
use tidemark_warehouse::RelationKind;

use crate::model::overrides;
use crate::{Job, Outcome, RunOptions, Stages};

pub(crate) fn run(job: &Job<'_>) -> Result<Outcome> {
    if let Some(materialization) = overrides::materialization(job) {
        return materialize(job, &materialization);
    }
    let rows = failing_rows(job.node, &job.compile()?);
    if !stores_failures(job.node, job.options()) {
        return evaluate(job, &rows);
    }
    store_failures(job, &rows)?;
    let mut outcome = evaluate(job, &format!("select * from {}", job.relation()))?;
    outcome.error =
        outcome.error.map(|error| error.hint(format!("see them with: select * from {}", job.relation())));
    Ok(outcome)
}

pub(crate) fn stores_failures(node: &Node, options: &RunOptions) -> bool {
    node.kind == NodeKind::Test
        && match node.config.str("store_failures_as") {
            Some(kind) => kind != "ephemeral",
            None => node.config.bool("store_failures").unwrap_or(options.store_failures),
        }
}

/// The test's compiled SQL, cut to its `limit`.
pub fn failing_rows(test: &Node, compiled: &str) -> String {
    match test.config.get("limit") {
        Some(limit) => {
            let limit = limit.as_str().map_or_else(|| limit.to_string(), str::to_owned);
            format!("select * from (\n{compiled}\n) dbt_limited limit {limit}")
        }
        None => compiled.to_owned(),
    }
}

/// Replaces the test's own relation with the result of `rows`.
pub fn store_failures(job: &Job<'_>, rows: &str) -> Result<()> {
    let kind = match job.node.config.str("store_failures_as") {
        None | Some("table" | "ephemeral") => RelationKind::Table,
        Some("view") => RelationKind::View,
        Some(other) => {
            return Err(Diagnostic::new(format!("`{other}` is not a value of `store_failures_as`"))
                .hint("use table, view or ephemeral"));
        }
    };
    job.write_with(Stages::BARE, || crate::model::replace_with_query(job, kind, rows).map(drop))
}

/// Judges the rows that `rows` selects by the test's thresholds.
pub fn evaluate(job: &Job<'_>, rows: &str) -> Result<Outcome> {
    let [measure, warn_if, error_if] = rules(job.node);
    let sql = if has_own_query(job) {
        let parts = [("parts", json!([format!("{rows}\n"), measure, warn_if, error_if]))];
        overrides::call(
            job,
            "get_test_sql(parts[0], parts[1], parts[2], parts[3], none)",
            &job.relation(),
            parts,
        )?
    } else {
        format!(
            "select {measure} as failures, {measure} {warn_if} as should_warn, \
             {measure} {error_if} as should_error\nfrom (\n{rows}\n) dbt_internal_test"
        )
    };
    job.record_statement(&sql)?;
    let verdict = job.session.query(&sql)?;
    let failures = verdict.text(0, 0).filter(|_| verdict.rows.len() == 1);
    let holds = |at: usize| match verdict.text(0, at).map(str::to_lowercase).as_deref() {
        Some("t" | "true" | "y" | "yes" | "on") => Ok(true),
        Some("f" | "false" | "n" | "no" | "off") | None => Ok(false),
        Some(other) => whole_part(other).map(|number| number != 0).ok_or_else(|| {
            Diagnostic::new(format!("a threshold came to `{other}`, not to true or false"))
                .hint("write `warn_if` and `error_if` as comparisons, such as `> 10`")
        }),
    };
    judge(job, failures, holds(1)?, holds(2)?)
}

/// Whether the project has its own way to turn failing rows into a verdict.
pub(super) fn has_own_query(job: &Job<'_>) -> bool {
    overrides::is_overridden(job, &["get_test_sql"])
}

/// A project's own test materialization leaves the same three values in its `main` statement.
fn materialize(job: &Job<'_>, materialization: &Macro) -> Result<Outcome> {
    let row = value::items(&overrides::first_row(job, materialization)?)?;
    let failures = row.first().map(value::to_text).transpose()?;
    let holds = |at: usize| row.get(at).is_some_and(Value::is_true);
    judge(job, failures.as_deref(), holds(1), holds(2))
}

fn rules(test: &Node) -> [&str; 3] {
    [("fail_calc", "count(*)"), ("warn_if", "!= 0"), ("error_if", "!= 0")]
        .map(|(key, default)| test.config.str(key).unwrap_or(default))
}

fn judge(job: &Job<'_>, failures: Option<&str>, should_warn: bool, should_error: bool) -> Result<Outcome> {
    let [measure, warn_if, error_if] = rules(job.node);
    let failures = failures.and_then(whole_part).ok_or_else(|| {
        Diagnostic::new(format!("`fail_calc` ({measure}) did not come to one number"))
            .hint("make it an aggregate that gives 0 for no rows, such as `coalesce(sum(n), 0)`")
    })?;
    let (status, verb, rule) = if job.node.config.severity() == Severity::Error && should_error {
        (Status::Fail, "fail", error_if)
    } else if !should_warn {
        return Ok(passed());
    } else if job.options().warnings.action("LogTestResult") == WarningAction::Error {
        (Status::Fail, "fail", warn_if)
    } else {
        (Status::Warn, "warn", warn_if)
    };
    let results = if failures == 1 { "result" } else { "results" };
    let message = format!("Got {failures} {results}, configured to {verb} if {rule}");
    let error = Diagnostic::new(&message);
    Ok(Outcome { message: Some(message), failures: Some(failures), ..Outcome::default() }
        .with_error(status, error))
}

pub(crate) fn passed() -> Outcome {
    Outcome { status: Status::Pass, failures: Some(0), ..Outcome::default() }
}

fn whole_part(number: &str) -> Option<i64> {
    number.split('.').next()?.parse().ok()
}
