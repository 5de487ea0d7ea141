//! The names of dbt's context that do not depend on the project.

mod adapter;
mod agate;

mod column;
mod exceptions;
mod functions;
mod jinja;
mod names;
mod relation;

use minijinja::Value;

pub use self::column::Column;
pub(crate) use self::names::{missing_method, names, package, undefined_name};
pub use self::relation::{Policy, Relation};
use crate::{Mode, Scope, modules, value};

/// The version of dbt whose behaviour Tidemark follows.
pub const DBT_VERSION: &str = "1.12.6";

const METADATA_PREFIX: &str = "DBT_ENV_CUSTOM_ENV_";

pub(crate) fn global(scope: &Scope, name: &str) -> Option<Value> {
    Some(match name {
        "execute" => (scope.mode == Mode::Execute).into(),
        "adapter" => value::object(adapter::Adapter),
        "api" => value::dict([
            ("Relation", value::object(relation::class())),
            ("Column", value::object(column::class())),
        ]),
        "column" => value::object(column::class()),
        "exceptions" => exceptions::module(),
        "modules" => modules::all(),
        "dbt_version" => DBT_VERSION.into(),
        "sql_now" => "now()".into(),
        "thread_id" => std::thread::current().name().unwrap_or("MainThread").into(),
        "validation" => value::dict([("any", value::function("any", |_| Ok(value::none())))]),
        "dbt_metadata_envs" => value::dict(std::env::vars_os().filter_map(|(name, text)| {
            Some((name.to_str()?.strip_prefix(METADATA_PREFIX)?.to_owned(), text.into_string().ok()?))
        })),
        _ => return value::builtin(functions::ALL, name).or_else(|| value::builtin(jinja::GLOBALS, name)),
    })
}
