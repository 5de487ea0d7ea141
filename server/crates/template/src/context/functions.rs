//! The functions of dbt's context.

use md5::{Digest, Md5};
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result, secrets};

use super::adapter::Response;
use super::agate::Table;
use crate::value::{self, Builtin, JsonStyle, Set};
use crate::{Args, Call, LogLevel, Source, run, yaml};

const SECRET_PREFIX: &str = "DBT_ENV_SECRET";

pub(super) const ALL: &[(&str, Builtin)] = &[
    ("return", |call| Err(run::leave_macro(call.only("data")?.required()?.clone()))),
    ("env_var", env_var),
    ("log", |call| {
        let [message, info] = call.bind(["msg", "info"])?;
        log(call, if info.flag() { LogLevel::Info } else { LogLevel::Debug }, message.required()?)
    }),
    ("print", |call| log(call, LogLevel::Print, call.only("msg")?.required()?)),
    ("render", |call| {
        let text = value::text_of(call.only("string")?.required()?)?;
        let place = call.place();
        call.renderer()
            .render_source(&Source::embedded(place.file, place.line.unwrap_or(1), text))
            .map(Value::from)
    }),
    ("tojson", |call| {
        let [data, _, sort_keys] = call.bind(["value", "default", "sort_keys"])?;
        value::dump_json(data.required()?, JsonStyle { sort_keys: sort_keys.flag(), indent: None })
            .map(Value::from)
    }),
    ("fromjson", |call| {
        let [text, default] = call.bind(["string", "default"])?;
        Ok(value::parse_json(text.text()?).unwrap_or_else(|| default.or(())))
    }),
    ("toyaml", |call| {
        let [data, default, sort_keys] = call.bind(["value", "default", "sort_keys"])?;
        Ok(yaml::write(data.required()?, sort_keys.flag())?.map_or_else(|| default.or(()), Value::from))
    }),
    ("fromyaml", |call| {
        let [text, default] = call.bind(["value", "default"])?;
        let document = text.required()?.as_str().and_then(|text| yaml::parse(text, "").ok());
        Ok(document.map_or_else(|| default.or(()), |document| document.root.to_value()))
    }),
    ("set", |call| {
        let [items, default] = call.bind(["value", "default"])?;
        Ok(Set::of(items.required()?).unwrap_or_else(|_| default.or(())))
    }),
    ("set_strict", |call| Set::of(call.only("value")?.required()?)),
    ("zip", |call| Ok(zip(call).unwrap_or_else(|_| call.args.named("default").cloned().into()))),
    ("zip_strict", zip),
    ("local_md5", |call| Ok(md5_hex(call.only("value")?.text()?).into())),
    ("diff_of_two_dicts", diff_of_two_dicts),
    ("try_or_compiler_error", try_or_compiler_error),
    ("load_result", |call| Ok(call.renderer().result(call.only("name")?.text()?).into())),
    ("store_result", |call| {
        let [name, response, table] = call.bind(["name", "response", "agate_table"])?;
        store_result(call, name.text()?, response.or(()), table.given())
    }),
    ("store_raw_result", |call| {
        let [name, message, code, rows, table] =
            call.bind(["name", "message", "code", "rows_affected", "agate_table"])?;
        let response = Response { message: message.or(""), code: code.or(()), rows_affected: rows.or(()) };
        store_result(call, name.text()?, value::object(response), table.given())
    }),
    // For the built-in macros.
    ("_sql_literal", |call| super::adapter::literal(call.only("value")?.required()?).map(Value::from)),
    ("write", |call| {
        call.renderer().store_result(crate::Renderer::WRITTEN, call.only("payload")?.or(""));
        Ok("".into())
    }),
];

pub(super) fn log(call: &Call, level: LogLevel, message: &Value) -> Result<Value> {
    call.renderer().log(level, &value::text_of(message)?).map(|()| "".into())
}

pub(super) fn md5_hex(text: &str) -> String {
    hex::encode(Md5::digest(text))
}

fn env_var(call: &Call) -> Result<Value> {
    let [name, default] = call.bind(["var", "default"])?;
    let name = name.text()?;
    let is_secret = name.starts_with(SECRET_PREFIX);
    if is_secret && !call.renderer().scope().allow_secrets {
        return Err(Diagnostic::new(format!("the secret `{name}` cannot be read here"))
            .hint("secret environment variables are allowed only in profiles.yml and packages.yml"));
    }
    let fixed = call.renderer().scope().env_vars.get(name).map(Into::into);
    let Some(text) = fixed.or_else(|| std::env::var_os(name)) else {
        return default.get().filter(|default| !default.is_none()).cloned().ok_or_else(|| {
            Diagnostic::new(format!("the environment variable `{name}` is required but not set"))
                .hint(format!("set it, or give a default: env_var('{name}', '…')"))
        });
    };
    let text = text.to_string_lossy();
    if is_secret {
        secrets::register(&text);
    }
    Ok(text.as_ref().into())
}

fn zip(call: &Call) -> Result<Value> {
    let columns = call.args.positional.iter().map(value::items).collect::<Result<Vec<_>>>()?;
    let length = columns.iter().map(Vec::len).min().unwrap_or(0);
    Ok(value::generator(
        (0..length).map(|row| value::tuple(columns.iter().map(|column| column[row].clone()))),
    ))
}

/// What the first dict of lists has and the second lacks, ignoring case.
fn diff_of_two_dicts(call: &Call) -> Result<Value> {
    let [first, second] = call.bind(["dict_a", "dict_b"])?;
    let same = |a: &Value, b: &Value| a.as_str().map(str::to_lowercase) == b.as_str().map(str::to_lowercase);
    let others = value::entries(second.required()?)?;
    let mut difference = Vec::new();
    for (key, members) in value::entries(first.required()?)? {
        let Some((_, known)) = others.iter().find(|(other, _)| same(other, &key)) else {
            difference.push((key, members));
            continue;
        };
        let (known, mut members) = (value::items(known)?, value::items(&members)?);
        members.retain(|member| !known.iter().any(|other| same(other, member)));
        difference.extend((!members.is_empty()).then(|| (key, value::list(members))));
    }
    Ok(value::dict(difference))
}

fn try_or_compiler_error(call: &Call) -> Result<Value> {
    let [message, function, rest @ ..] = &call.args.positional[..] else {
        bail!("`try_or_compiler_error` takes a message and a function");
    };
    let args = Args { positional: rest.to_vec(), named: call.args.named.clone() };
    call.invoke(function, args).map_err(|error| {
        if run::is_return(&error) { error } else { Diagnostic::new(message).note(error.message) }
    })
}

fn store_result(call: &Call, name: &str, response: Value, table: Option<&Value>) -> Result<Value> {
    let table = table.cloned().unwrap_or_else(|| value::object(Table::default()));
    let rows = value::items(&table)?
        .iter()
        .map(|row| value::items(row).map(value::tuple))
        .collect::<Result<Vec<_>>>()?;
    let result = value::dict([("response", response), ("data", value::list(rows)), ("table", table)]);
    call.renderer().store_result(name, result);
    Ok("".into())
}
