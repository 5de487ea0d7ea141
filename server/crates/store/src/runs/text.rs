//! Makes a run's texts fit to be stored.

use serde::Serialize;
use tidemark_diagnostic::{Context, Diagnostic, Result, secrets};
use tidemark_warehouse::sqlstate;

pub(super) const MAX_MESSAGE_BYTES: usize = 20_000;

pub(super) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).context("cannot record the run")
}

/// Text as it may be kept: secrets masked, of bounded length, and without the NUL that PostgreSQL refuses.
pub(super) fn clean(text: &str, max_bytes: usize) -> String {
    let masked = secrets::mask(text);
    let (kept, cut) = masked.split_at(masked.floor_char_boundary(max_bytes));
    kept.replace('\0', "\u{fffd}") + if cut.is_empty() { "" } else { "…" }
}

pub(super) fn clean_diagnostic(mut error: Diagnostic) -> Diagnostic {
    let excerpt = error.place.as_mut().and_then(|place| place.excerpt.as_mut());
    for text in [&mut error.message].into_iter().chain(&mut error.notes).chain(&mut error.hint).chain(excerpt)
    {
        *text = clean(text, MAX_MESSAGE_BYTES);
    }
    error
}

/// Has `write` store its texts, each passed through the function that it is given. They go as they are
/// or, when the database's encoding lacks one of their characters, with `?` for all that is not ASCII.
pub(super) fn in_any_encoding<T>(write: impl Fn(fn(&str) -> String) -> Result<T>) -> Result<T> {
    match write(str::to_owned) {
        Err(error) if error.has_code(sqlstate::NOT_IN_ENCODING) => {
            write(|text| text.replace(|letter: char| !letter.is_ascii(), "?"))
        }
        written => written,
    }
}
