//! dbt's `as_*` filters. They convert only in a YAML value, and change nothing in SQL.

use minijinja::Value;
use minijinja::value::ValueKind;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Filter;
use crate::value::{self, Flavor, Sequence};
use crate::{Call, compile, limits};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("as_text", |value, call| {
        if call.site.native.is_some() { value::to_text(value).map(Value::from) } else { Ok(value.clone()) }
    }),
    (
        "as_native",
        |value, call| if call.site.native.is_some() { evaluated(value) } else { Ok(value.clone()) },
    ),
    ("as_bool", |value, call| converted(value, call, ValueKind::Bool, "write True or False")),
    ("as_number", |value, call| converted(value, call, ValueKind::Number, "write a number")),
    ("is_list", |value, _| {
        Ok(value::downcast::<Sequence>(value).is_some_and(|list| list.flavor() == Flavor::List).into())
    }),
];

fn converted(value: &Value, call: &Call, kind: ValueKind, hint: &str) -> Result<Value> {
    let Some(native) = call.site.native else { return Ok(value.clone()) };
    let result = evaluated(value)?;
    if result.kind() == kind {
        return Ok(result);
    }
    let shown = if call.renderer().scope().allow_secrets { "the value".into() } else { format!("`{value}`") };
    let error = Diagnostic::new(format!("{shown} is not a {kind}")).hint(hint).at(call.place());
    let mut unconverted = native.unconverted.lock();
    unconverted.push((value.clone(), error));
    limits::spend(unconverted.len()).map(|()| value.clone())
}

/// The value's text read as a literal, or that text if it is none.
fn evaluated(value: &Value) -> Result<Value> {
    let text = value::to_text(value)?;
    Ok(compile::parse_literal(&text).unwrap_or_else(|| text.into()))
}
