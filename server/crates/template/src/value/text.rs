//! Python's `str` and `repr`.

use std::borrow::{Borrow, Cow};
use std::fmt::Write;

use minijinja::Value;
use minijinja::value::ValueKind;
use tidemark_diagnostic::Result;

use super::number::float_text;
use super::{Number, as_object};
use crate::limits;

/// The value as a template prints it.
pub fn to_text(value: &Value) -> Result<String> {
    limits::metered(|| text_of(value).map(Cow::into_owned))
}

pub(crate) fn text_of(value: &Value) -> Result<Cow<'_, str>> {
    if let Some(text) = value.as_str() {
        return Ok(text.into());
    }
    Ok(match (value.kind(), as_object(value)) {
        (_, Some(object)) => limits::deeper_value(|| object.text())?.into(),
        (ValueKind::Undefined, _) => "".into(),
        (ValueKind::None, _) => "None".into(),
        (ValueKind::Bool, _) => if value.is_true() { "True" } else { "False" }.into(),
        _ => match Number::of(value) {
            Some(Number::Float(float)) if !value.is_integer() => float_text(float).into(),
            _ => value.to_string().into(),
        },
    })
}

pub(crate) fn repr(value: &Value) -> Result<String> {
    match (value.as_str(), as_object(value)) {
        (Some(text), _) => Ok(quoted(text)),
        (_, Some(object)) => limits::deeper_value(|| object.repr()),
        _ if value.is_undefined() => Ok("Undefined".to_owned()),
        _ => text_of(value).map(Cow::into_owned),
    }
}

fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut quoted = String::from(quote);
    for letter in text.chars() {
        match letter {
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '\0'..='\x1f' | '\x7f'..='\u{a0}' | '\u{ad}' => {
                _ = write!(quoted, "\\x{:02x}", u32::from(letter));
            }
            _ if letter == quote || letter == '\\' => quoted.extend(['\\', letter]),
            _ => quoted.push(letter),
        }
    }
    quoted.push(quote);
    quoted
}

/// The values' texts with `separator` between them.
pub(crate) fn join(values: impl IntoIterator<Item = impl Borrow<Value>>, separator: &str) -> Result<String> {
    join_with(values, separator, |value, joined| text_of(value.borrow()).map(|text| joined.push_str(&text)))
}

pub(super) fn repr_all(values: &[Value]) -> Result<String> {
    join_with(values, ", ", |value, joined| repr(value).map(|text| joined.push_str(&text)))
}

pub(super) fn repr_entries(entries: &[(Value, Value)]) -> Result<String> {
    let inside = join_with(entries, ", ", |(key, value), joined| {
        joined.extend([&repr(key)?, ": ", &repr(value)?]);
        Ok(())
    })?;
    Ok(format!("{{{inside}}}"))
}

pub(super) fn join_with<T>(
    parts: impl IntoIterator<Item = T>,
    separator: &str,
    mut write: impl FnMut(T, &mut String) -> Result<()>,
) -> Result<String> {
    let mut joined = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        joined.push_str(if index > 0 { separator } else { "" });
        write(part, &mut joined)?;
        limits::allow_size(joined.len())?;
    }
    limits::allow_text(joined.len()).map(|()| joined)
}
