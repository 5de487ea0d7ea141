//! Checks how old each source's data is.

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{Job, Outcome};

pub(crate) fn run(_: &Job<'_>) -> Result<Outcome> {
    Err(Diagnostic::new("this kind of node cannot be run yet"))
}
