//! dbt's `as_*` filters. They convert only in a YAML value, and change nothing in SQL.

use minijinja::Value;
use minijinja::value::ValueKind;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Filter;
use crate::value::{self, Flavor, Sequence};
use crate::{Call, compile};

pub(super) const FILTERS: &[(&str, Filter)] =
    &[
        ("as_text", |value, call| {
            if call.site.native { value::to_text(value).map(Value::from) } else { Ok(value.clone()) }
        }),
        ("as_native", |value, call| if call.site.native { evaluated(value) } else { Ok(value.clone()) }),
        ("as_bool", |value, call| converted(value, call, ValueKind::Bool, "write True or False")),
        ("as_number", |value, call| converted(value, call, ValueKind::Number, "write a number")),
        ("is_list", |value, _| {
            Ok(value::downcast::<Sequence>(value).is_some_and(|list| list.flavor() == Flavor::List).into())
        }),
    ];

fn converted(value: &Value, call: &Call, kind: ValueKind, hint: &str) -> Result<Value> {
    if !call.site.native {
        return Ok(value.clone());
    }
    match evaluated(value)? {
        result if result.kind() == kind => Ok(result),
        _ if call.renderer().scope().allow_secrets => {
            Err(Diagnostic::new(format!("the value is not a {kind}")).hint(hint))
        }
        _ => Err(Diagnostic::new(format!("`{value}` is not a {kind}")).hint(hint)),
    }
}

/// The value's text read as a literal, or that text if it is none.
fn evaluated(value: &Value) -> Result<Value> {
    let text = value::to_text(value)?;
    Ok(compile::parse_literal(&text).unwrap_or_else(|| text.into()))
}
