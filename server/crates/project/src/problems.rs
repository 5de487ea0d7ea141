//! Collects mistakes from every thread, so that one parse reports them all.

use parking_lot::Mutex;
use tidemark_diagnostic::{Diagnostic, Result};

#[derive(Debug, Default)]
pub(crate) struct Problems {
    errors: Mutex<Vec<Diagnostic>>,
    warnings: Mutex<Vec<Diagnostic>>,
}

impl Problems {
    pub fn error(&self, error: Diagnostic) {
        self.errors.lock().push(error);
    }

    /// `event` is dbt's name for the warning.
    pub fn warn(&self, event: &str, warning: Diagnostic) {
        self.warnings.lock().push(warning.code(event));
    }

    /// Records the error, if there is one, and carries on.
    pub fn keep<T>(&self, result: Result<T, impl Into<Diagnostic>>) -> Option<T> {
        result.map_err(|error| self.error(error.into())).ok()
    }

    pub fn take_errors(&self) -> Vec<Diagnostic> {
        in_file_order(&self.errors)
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        in_file_order(&self.warnings)
    }

    /// Fails with every error recorded so far.
    pub fn check(&self) -> Result<(), Vec<Diagnostic>> {
        let errors = self.take_errors();
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

/// Threads report in any order, and a broken macro is reported by each node that calls it.
fn in_file_order(list: &Mutex<Vec<Diagnostic>>) -> Vec<Diagnostic> {
    let key = |problem: &Diagnostic| {
        let place = problem.place.as_ref().map(|place| (place.file.clone(), place.line));
        (place, problem.message.clone())
    };
    let mut list = std::mem::take(&mut *list.lock());
    list.sort_by_cached_key(|problem| (key(problem), problem.notes.clone()));
    list.dedup_by_key(|problem| key(problem));
    list
}

/// The known key that `written` is almost certainly a slip for. Projects may invent keys, so this is strict.
pub(crate) fn misspelt_key<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = if written.len() < 9 { 1 } else { 2 };
    tidemark_diagnostic::closest(written, known).filter(|key| {
        *key != written && strsim::osa_distance(&written.to_lowercase(), &key.to_lowercase()) <= allowed
    })
}
