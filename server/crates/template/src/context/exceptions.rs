//! `exceptions`: a template's ways to warn and to fail.

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::functions::log;
use crate::value::{self, Builtin, Members};
use crate::{Call, LogLevel};

const FUNCTIONS: &[(&str, Builtin)] = &[
    ("warn", |call| log(call, LogLevel::Warn, call.bind(["msg", "node"])?[0].required()?)),
    ("raise_compiler_error", raise),
    ("raise_database_error", raise),
    ("raise_dependency_error", raise),
    ("raise_fail_fast_error", raise),
    ("raise_not_implemented", raise),
    ("raise_cache_inconsistent", raise),
    ("missing_relation", |call| {
        bail!("the relation {} does not exist", call.pick(["relation"])[0].required()?)
    }),
    ("missing_config", |call| {
        bail!("the config `{}` is required", call.bind(["model", "name"])?[1].required()?)
    }),
    ("relation_wrong_type", |call| {
        let [relation, expected] = call.pick(["relation", "expected_type"]);
        let message = format!("{} exists, but is not a {}", relation.required()?, expected.required()?);
        Err(Diagnostic::new(message).hint("drop it, or run with --full-refresh"))
    }),
    ("column_type_missing", |call| {
        let names = value::join(call.only("column_names")?.items()?, ", ")?;
        bail!("a contract needs a `data_type` for each column, and these have none: {names}")
    }),
    ("raise_contract_error", |call| {
        let [promised, found] = call.bind(["yaml_columns", "sql_columns"])?;
        let list = |columns: Vec<Value>| {
            value::join(columns.iter().filter_map(|column| value::attribute(column, "formatted")), ", ")
        };
        Err(Diagnostic::new("the model's columns do not match its enforced contract")
            .note(format!("the contract has: {}", list(promised.items()?)?))
            .note(format!("the query has: {}", list(found.items()?)?)))
    }),
];

pub(super) fn module() -> Value {
    value::object(Members::new("exceptions", FUNCTIONS))
}

fn raise(call: &Call) -> Result<Value> {
    let [message, _] = call.bind(["msg", "node"])?;
    let message = value::text_of(message.required()?)?;
    Err(Diagnostic::new(
        Some(message.trim()).filter(|text| !text.is_empty()).unwrap_or("the template raised an error"),
    ))
}
