//! What each config key may hold.

use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Place, Result};

use crate::problems::{Problems, misspelt_key};
use crate::{Json, python};

const SWITCHES: &[&str] = &[
    "enabled",
    "full_refresh",
    "store_failures",
    "quote_columns",
    "unlogged",
    "invalidate_hard_deletes",
    "concurrent_batches",
];

const TEXTS: &[&str] = &[
    "materialized",
    "alias",
    "schema",
    "database",
    "group",
    "incremental_strategy",
    "on_schema_change",
    "strategy",
    "updated_at",
    "target_schema",
    "target_database",
    "dbt_valid_to_current",
    "hard_deletes",
    "where",
    "fail_calc",
    "warn_if",
    "error_if",
    "store_failures_as",
    "delimiter",
    "sql_header",
    "loaded_at_field",
    "loaded_at_query",
];

pub(super) const MERGED_BY_KEY: &[&str] = &[
    "meta",
    "quoting",
    "column_types",
    "docs",
    "contract",
    "snapshot_meta_column_names",
    "latest_version_pointer",
];

const OTHERS: &[&str] = &[
    "tags",
    "packages",
    "pre-hook",
    "post-hook",
    "pre_hook",
    "post_hook",
    "grants",
    "indexes",
    "persist_docs",
    "unique_key",
    "check_cols",
    "severity",
    "access",
    "limit",
    "on_configuration_change",
    "event_time",
    "begin",
    "batch_size",
    "lookback",
    "incremental_predicates",
    "predicates",
    "merge_update_columns",
    "merge_exclude_columns",
    "freshness",
    "static_analysis",
    "on_error",
    "volatility",
];

pub(super) fn keys() -> impl Iterator<Item = &'static str> {
    [TEXTS, SWITCHES, MERGED_BY_KEY, OTHERS].into_iter().flatten().copied()
}

/// Projects may invent keys, so only a near miss is remarked on.
pub(super) fn spelling(key: &str, problems: &Problems, place: impl Fn() -> Place) {
    if keys().any(|known| known == key) {
        return;
    }
    if let Some(meant) = misspelt_key(key, keys()) {
        let warning = Diagnostic::new(format!("`{key}` is not a config, so it has no effect"));
        problems.warn(
            "CustomKeyInConfigDeprecation",
            warning.at(place()).hint(format!("did you mean `{meant}`?")),
        );
    }
}

/// Checks a value, and gives each key one form: hooks and tags become lists, for instance.
pub(super) fn normalize(key: &str, value: Json) -> Result<Json> {
    match (key, value) {
        ("tags" | "packages", value) => Ok(texts(value)),
        ("pre-hook" | "post-hook", value) => {
            listed(value).into_iter().map(|hook| self::hook(key, hook)).collect()
        }
        ("grants", Json::Object(grants)) => {
            Ok(grants.into_iter().map(|(key, to)| (key, texts(to))).collect())
        }
        ("persist_docs", Json::Object(switches)) => {
            let is_on = |value: &Json| {
                !matches!(python::str(value).to_lowercase().as_str(), "" | "0" | "false" | "none")
            };
            Ok(switches.iter().map(|(key, value)| (key, is_on(value))).collect())
        }
        ("contract", Json::Object(switches)) => {
            switches
                .iter()
                .filter(|(key, _)| *key != "checksum")
                .try_for_each(|(key, value)| switch(key, value))?;
            Ok(switches.into())
        }
        ("enabled", value @ Json::Null) => {
            Err(wrong(key, "true or false", &value).hint("if it comes from `var`, give the var a default"))
        }
        (_, Json::Null) if is_mapping(key) => Ok(json!({})),
        (_, Json::Null) => Ok(Json::Null),
        (_, value) if is_mapping(key) && !value.is_object() => Err(wrong(key, "a mapping", &value)),
        (_, value) if SWITCHES.contains(&key) => switch(key, &value).map(|()| value),
        (_, value @ (Json::Array(_) | Json::Object(_))) if TEXTS.contains(&key) => {
            Err(wrong(key, "text", &value))
        }
        (_, value) if TEXTS.contains(&key) => Ok(python::str(&value).into()),
        ("unique_key" | "check_cols", value @ Json::Array(_)) => Ok(texts(value)),
        ("unique_key" | "check_cols", value) => Ok(python::str(&value).into()),
        ("severity", value) => one_of(key, value, &["warn", "error"]),
        ("access", value) => one_of(key, value, &["private", "protected", "public"]),
        ("on_configuration_change", value) => one_of(key, value, &["apply", "continue", "fail"]),
        // Outside microbatch models, projects use this key for ends of their own.
        ("lookback", value) => Ok(python::str(&value).trim().parse::<u64>().map_or(value, Json::from)),
        ("limit", value) => {
            let number = python::str(&value).trim().parse::<u64>();
            number.map(Json::from).map_err(|_| wrong(key, "a whole number", &value))
        }
        (_, value) => Ok(value),
    }
}

fn is_mapping(key: &str) -> bool {
    MERGED_BY_KEY.contains(&key) || matches!(key, "grants" | "persist_docs")
}

fn wrong(key: &str, expected: &str, value: &Json) -> Diagnostic {
    Diagnostic::new(format!("`{key}` must be {expected}, and is {value}"))
}

fn switch(key: &str, value: &Json) -> Result<()> {
    match value {
        Json::Bool(_) | Json::Null => Ok(()),
        Json::String(_) => Err(wrong(key, "true or false", value)
            .hint("drop the quotes, or turn a variable's text into a boolean with `| as_bool`")),
        _ => Err(wrong(key, "true or false", value)),
    }
}

fn one_of(key: &str, value: Json, choices: &[&str]) -> Result<Json> {
    let text = python::str(&value);
    let text = if key == "severity" { text.to_lowercase() } else { text };
    if choices.contains(&text.as_str()) {
        return Ok(value);
    }
    Err(wrong(key, &format!("one of {}", choices.join(", ")), &value).suggest(&text, choices.iter().copied()))
}

fn listed(value: Json) -> Vec<Json> {
    match value {
        Json::Array(items) => items.into_iter().filter(|item| !item.is_null()).collect(),
        Json::Null => Vec::new(),
        one => vec![one],
    }
}

fn texts(value: Json) -> Json {
    listed(value).iter().map(python::str).collect()
}

/// A hook is SQL, a mapping, or a mapping in JSON as `before_begin` and its kin give.
fn hook(key: &str, written: Json) -> Result<Json> {
    let encoded = written.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Json::is_object);
    let written = encoded.unwrap_or(written);
    let Some(sql) = written.get("sql").unwrap_or(&written).as_str() else {
        return Err(wrong(key, "SQL, or a mapping with `sql`", &written));
    };
    let transaction = written.get("transaction").unwrap_or(&Json::Null);
    switch("transaction", transaction)?;
    Ok(json!({"sql": sql, "transaction": transaction.as_bool().unwrap_or(true), "index": null}))
}
