//! Values to and from JSON.

use std::fmt::Write;

use minijinja::Value;
use minijinja::value::ValueKind;
use serde_json::Value as Json;
use tidemark_diagnostic::Result;

use super::text::join_with;
use super::{Dict, Number, Object, Sequence, as_object, dict, downcast, entries, items, list, none};
use super::{sort_by_key, text_of, type_name};
use crate::limits;

pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => none(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => super::integer(whole),
            None => number.as_f64().into(),
        },
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => list(items.iter().map(from_json)),
        Json::Object(entries) => dict(entries.iter().map(|(key, value)| (key.as_str(), from_json(value)))),
    }
}

pub(crate) fn parse_json(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().as_ref().map(from_json)
}

/// The value as data. Undefined becomes null, and a relation, a date or the like becomes its text.
pub fn to_json(value: &Value) -> Result<Json> {
    if let Some(text) = value.as_str() {
        return Ok(text.into());
    }
    match (value.kind(), Number::of(value)) {
        (ValueKind::Undefined | ValueKind::None, _) => Ok(Json::Null),
        (ValueKind::Bool, _) => Ok(value.is_true().into()),
        (_, Some(Number::Integer(whole))) if let Some(number) = serde_json::Number::from_i128(whole) => {
            Ok(number.into())
        }
        (_, Some(number)) => Ok(number.to_float().into()),
        _ => limits::metered(|| limits::deeper_value(|| object_to_json(value))),
    }
}

fn object_to_json(value: &Value) -> Result<Json> {
    match as_object(value).filter(|object| object.length().is_some()).map(Object::is_mapping) {
        Some(true) => entries(value)?
            .iter()
            .map(|(key, item)| Ok((text_of(key)?.into_owned(), to_json(item)?)))
            .collect(),
        Some(false) => items(value)?.iter().map(to_json).collect(),
        None => Ok(text_of(value)?.into()),
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct JsonStyle {
    pub sort_keys: bool,
    pub indent: Option<u8>,
}

/// The text that Python's `json.dumps` gives with `sort_keys`, which dbt hashes.
pub fn sorted_json_text(value: &Value) -> Result<String> {
    dump_json(value, JsonStyle { sort_keys: true, indent: None })
}

/// The text that Python's `json.dumps` gives.
pub(crate) fn dump_json(value: &Value, style: JsonStyle) -> Result<String> {
    dump(value, style, 0)
}

fn dump(value: &Value, style: JsonStyle, level: usize) -> Result<String> {
    if let Some(text) = value.as_str() {
        return Ok(ascii_string(text));
    }
    let child = |value: &Value| limits::deeper_value(|| dump(value, style, level + 1));
    if let Some(mapping) = downcast::<Dict>(value) {
        let mut pairs = mapping.pairs();
        if style.sort_keys {
            pairs = sort_by_key(pairs, false, |(key, _)| Ok(key.clone()))?;
        }
        return enclose(['{', '}'], &pairs, style, level, |(key, value)| {
            let key = if key.as_str().is_some() { child(key)? } else { ascii_string(&child(key)?) };
            Ok(format!("{key}: {}", child(value)?))
        });
    }
    if downcast::<Sequence>(value).is_some() {
        return enclose(['[', ']'], &items(value)?, style, level, child);
    }
    let text = text_of(value)?;
    Ok(match (value.kind(), &*text) {
        (ValueKind::None, _) => "null".to_owned(),
        (ValueKind::Bool, _) => text.to_lowercase(),
        (ValueKind::Number, "nan") => "NaN".to_owned(),
        _ if Number::of(value).is_some() => text.replace("inf", "Infinity"),
        _ => bail!("{} cannot be written as JSON; make text of it first with `| string`", type_name(value)),
    })
}

fn enclose<T>(
    [open, close]: [char; 2],
    parts: &[T],
    style: JsonStyle,
    level: usize,
    dump_part: impl Fn(&T) -> Result<String>,
) -> Result<String> {
    let indent = style.indent.filter(|_| !parts.is_empty());
    let margin =
        |level| indent.map_or_default(|width| format!("\n{}", " ".repeat(usize::from(width) * level)));
    let separator = if indent.is_some() { format!(",{}", margin(level + 1)) } else { ", ".to_owned() };
    let inside =
        join_with(parts, &separator, |part, joined| dump_part(part).map(|text| joined.push_str(&text)))?;
    Ok(format!("{open}{}{inside}{}{close}", margin(level + 1), margin(level)))
}

fn ascii_string(text: &str) -> String {
    let mut escaped = String::new();
    for unit in Json::from(text).to_string().encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => escaped.push(byte.into()),
            None => _ = write!(escaped, "\\u{unit:04x}"),
        }
    }
    escaped
}
