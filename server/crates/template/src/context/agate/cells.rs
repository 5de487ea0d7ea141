//! Turns PostgreSQL's text for a cell into the value that dbt's tables would hold.

use bigdecimal::BigDecimal;
use chrono::{DateTime, NaiveDateTime};
use minijinja::Value;

use crate::modules;
use crate::value::{self, JsonStyle, Number};

/// `type_name` is in lower case. Text that does not parse as its type, such as `infinity`, stays text.
pub(super) fn cell(type_name: &str, text: &str) -> Value {
    let typed = match type_name {
        "numeric" => decimal(text),
        "float4" | "float8" => text.parse().ok().and_then(|float: f64| decimal(&format!("{float:?}"))),
        "date" => text.parse().ok().map(modules::date),
        "timestamp" => {
            NaiveDateTime::parse_from_str(text, "%F %T%.f").ok().map(|time| modules::datetime(time, None))
        }
        "timestamptz" => DateTime::parse_from_str(text, "%F %T%.f%#z")
            .ok()
            .map(|moment| modules::datetime(moment.naive_local(), Some(*moment.offset()))),
        "json" | "jsonb" => value::parse_json(text).and_then(flattened),
        _ => match type_name.strip_prefix('_').or_else(|| type_name.strip_suffix("[]")) {
            Some(element_type) => array(element_type, &mut text.chars().peekable()).and_then(flattened),
            None => plain(type_name, text),
        },
    };
    typed.unwrap_or_else(|| text.into())
}

fn plain(type_name: &str, text: &str) -> Option<Value> {
    match type_name {
        "bool" => Some(text.starts_with('t').into()),
        "int2" | "int4" | "int8" | "oid" => text.parse().ok().map(value::integer),
        "numeric" | "float4" | "float8" => text.parse::<f64>().ok().map(Value::from),
        _ => None,
    }
}

fn decimal(text: &str) -> Option<Value> {
    text.parse::<BigDecimal>().ok().map(|decimal| Number::Decimal(decimal).into())
}

/// A cell holds no collection: dbt stores its JSON instead.
fn flattened(value: Value) -> Option<Value> {
    match value.as_object() {
        Some(_) => value::dump_json(&value, JsonStyle::default()).ok().map(Value::from),
        None => Some(value),
    }
}

/// Reads `{1,"a b",{NULL}}`.
fn array(element_type: &str, letters: &mut std::iter::Peekable<std::str::Chars>) -> Option<Value> {
    letters.next_if_eq(&'{')?;
    let mut elements = Vec::new();
    while letters.next_if_eq(&'}').is_none() {
        letters.next_if_eq(&',');
        elements.push(match letters.peek()? {
            '{' => array(element_type, letters)?,
            '"' => {
                letters.next();
                let unescaped = || {
                    letters
                        .next()
                        .filter(|letter| *letter != '"')
                        .and_then(|letter| if letter == '\\' { letters.next() } else { Some(letter) })
                };
                std::iter::from_fn(unescaped).collect::<String>().into()
            }
            _ => match std::iter::from_fn(|| letters.next_if(|letter| !",}".contains(*letter)))
                .collect::<String>()
            {
                word if word == "NULL" => value::none(),
                word => plain(element_type, &word).unwrap_or_else(|| word.into()),
            },
        });
    }
    Some(value::list(elements))
}
