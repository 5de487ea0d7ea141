//! Clears a relation's built-in tests in one scan.
//!
//! The scan only ever proves that a test has no failing rows. A test that it cannot clear runs by
//! itself, so every result is what the test's own query gives.

use itertools::Itertools;
use tidemark_diagnostic::Result;
use tidemark_project::{Json, Node, NodeId};

use super::data::has_own_query;
use super::stores_failures;
use crate::model::{column_named, overrides};
use crate::{Job, Rendering, RunOptions};

/// PostgreSQL allows 1,664 columns in a result.
const MOST_TESTS: usize = 1000;

/// The node whose scan can clear `test`.
pub(crate) fn screenable(test: &Node, options: &RunOptions) -> Option<NodeId> {
    let generic = test.generic_test().filter(|generic| generic.is_builtin)?;
    let is_plain = ["where", "limit", "fail_calc", "warn_if", "error_if"]
        .iter()
        .all(|key| test.config.explicit().get(*key).is_none_or(Json::is_null));
    let is_row_level = matches!(generic.name.as_str(), "not_null" | "unique" | "accepted_values");
    let is_screenable =
        is_plain && is_row_level && test.depends_on.len() == 1 && !stores_failures(test, options);
    generic.attached_to.filter(|_| is_screenable)
}

/// For each test, whether it is known to pass.
pub(crate) fn screen(tests: &[Job<'_>]) -> Result<Vec<bool>> {
    let is_judged_as_usual =
        |test: &&Job<'_>| overrides::materialization(test).is_none() && !has_own_query(test);
    let Some(first) = tests.first().filter(is_judged_as_usual) else {
        return Ok(Vec::new());
    };
    let Some(model) = first.node.generic_test().and_then(|test| test.kwargs.get("model")?.as_str()) else {
        return Ok(Vec::new());
    };
    let mut checks = Vec::new();
    for test in tests.iter().take(MOST_TESTS) {
        test.record_statement(&test.compile()?)?;
        checks.push(check(test.node).unwrap_or_else(|| "false".into()));
    }
    let scan = format!("select {} from {model}", checks.join(", "));
    let sql = first.project().render(Some(first.node), &scan, &first.runtime(&Rendering::default())?)?;
    let verdicts = first.session.query(&sql)?;
    Ok((0..checks.len()).map(|column| verdicts.is_true(0, column)).collect())
}

/// An aggregate that is true when the test passes. Arguments that need rendering get none.
fn check(test: &Node) -> Option<String> {
    let generic = test.generic_test()?;
    let column = generic.kwargs.get("column_name")?.as_str().filter(|column| is_name(column))?;
    Some(match generic.name.as_str() {
        "not_null" => format!("count(*) filter (where {column} is null) = 0"),
        "unique" => format!("count({column}) = count(distinct {column})"),
        _ => {
            let is_quoted = generic.kwargs.get("quote").map_or(Some(true), Json::as_bool)?;
            let values = generic.kwargs.get("values")?.as_array().filter(|values| !values.is_empty())?;
            let values: Vec<String> = values.iter().map(plain_text).collect::<Option<_>>()?;
            let quote = if is_quoted { "'" } else { "" };
            let values = values.iter().map(|value| format!("{quote}{value}{quote}")).join(", ");
            format!("count(*) filter (where {column} not in ({values})) = 0")
        }
    })
}

fn is_name(column: &str) -> bool {
    column_named(column).is_some() && !column.contains('{')
}

fn plain_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) if !text.contains(['\'', '{', '(', '\\']) => Some(text.clone()),
        Json::Number(number) if number.is_i64() => Some(number.to_string()),
        _ => None,
    }
}
