//! Jinja's filters and tests, and the ones that dbt adds.

mod collections;
mod native;
mod numbers;
mod predicates;
mod text;

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::Call;

pub(crate) type Filter = fn(&Value, &Call) -> Result<Value>;
pub(crate) type Test = fn(&Value, &Call) -> Result<bool>;

pub(crate) fn filter(name: &str) -> Result<Filter> {
    find(
        "filter",
        name,
        [text::FILTERS, collections::FILTERS, numbers::FILTERS, native::FILTERS].into_iter().flatten(),
    )
}

pub(crate) fn test(name: &str) -> Result<Test> {
    find("test", name, predicates::TESTS.iter())
}

/// An entry's first field lists its names, parted by spaces.
fn find<T: Copy + 'static>(
    kind: &str,
    name: &str,
    table: impl Iterator<Item = &'static (&'static str, T)> + Clone,
) -> Result<T> {
    let found = table.clone().find(|(names, _)| {
        *names == name || (names.contains(' ') && names.split(' ').any(|known| known == name))
    });
    found.map(|(_, function)| *function).ok_or_else(|| {
        Diagnostic::new(format!("there is no {kind} `{name}`"))
            .suggest(name, table.flat_map(|(names, _)| names.split(' ')))
    })
}
