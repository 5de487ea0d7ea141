//! Scalar SQL functions, from the files under `functions/`.

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Argument, Details, Returns};
use tidemark_warehouse::literal;

use crate::{Job, Outcome, Stages};

/// A function and its overloads are made together or not at all.
pub(crate) fn create(job: &Job<'_>) -> Result<Outcome> {
    let Details::Function(function) = &job.node.details else { return Ok(Outcome::skipped()) };
    let is_scalar = job.node.config.str("type").is_none_or(|kind| kind == "scalar");
    let returns = &function.returns;
    if !is_scalar || returns.data_type.is_empty() {
        return Err(Diagnostic::new("only scalar functions with a declared result can be created")
            .hint("give `returns: {data_type: …}` in the function's properties"));
    }
    job.write_with(Stages { finishing: false, ..Stages::default() }, || {
        let sql = definition(job, &function.arguments, returns, &job.compile()?);
        job.record_statement(&sql)?;
        job.session.execute(&sql)?;
        function.overloads.iter().try_for_each(|overload| {
            let returns = overload.returns.as_ref().unwrap_or(returns);
            job.render(&overload.raw_body)
                .and_then(|body| job.session.batch(&definition(job, &overload.arguments, returns, &body)))
                .map(drop)
                .map_err(|error| error.note(format!("in the overload `{}`", overload.defined_in)))
        })
    })?;
    Ok(Outcome::success("CREATE FUNCTION", None))
}

fn definition(job: &Job<'_>, arguments: &[Argument], returns: &Returns, body: &str) -> String {
    let volatility = match job.node.config.str("volatility") {
        Some("deterministic") => "immutable",
        Some("stable") => "stable",
        _ => "volatile",
    };
    format!(
        "create or replace function {}({}) returns {} {volatility} language sql as {}",
        job.relation(),
        arguments.iter().map(parameter).join(", "),
        returns.data_type,
        literal(body),
    )
}

fn parameter(Argument { name, data_type, default_value, .. }: &Argument) -> String {
    match default_value {
        Some(value) => format!("{name} {data_type} default {}", value.as_str().unwrap_or(&value.to_string())),
        None => format!("{name} {data_type}"),
    }
}
