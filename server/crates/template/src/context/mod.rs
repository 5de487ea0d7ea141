//! The names of dbt's context that do not depend on the project.

mod column;
mod names;
mod relation;

use minijinja::Value;

pub use self::column::Column;
pub(crate) use self::names::{missing_method, names, package, undefined_name};
pub use self::relation::{Policy, Relation};
use crate::{Mode, Scope};

/// The version of dbt whose behaviour Tidemark follows.
pub const DBT_VERSION: &str = "1.12.6";

pub(crate) fn global(scope: &Scope, name: &str) -> Option<Value> {
    (name == "execute").then(|| (scope.mode == Mode::Execute).into())
}
