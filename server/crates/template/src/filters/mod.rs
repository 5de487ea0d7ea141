//! Jinja's filters and tests.

use minijinja::Value;
use tidemark_diagnostic::Result;

use crate::Call;

pub(crate) type Filter = fn(&Value, &Call) -> Result<Value>;
pub(crate) type Test = fn(&Value, &Call) -> Result<bool>;

pub(crate) fn filter(name: &str) -> Result<Filter> {
    bail!("there is no filter `{name}`")
}

pub(crate) fn test(name: &str) -> Result<Test> {
    bail!("there is no test `{name}`")
}
