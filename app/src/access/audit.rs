//! How a handler tells the audit log that its request is a write.

use std::sync::{Arc, OnceLock};

use axum::http::request::Parts;
use leptos::prelude::with_context;

/// Travels with each request. Whatever needs the operator role or more is a write without saying so.
#[derive(Clone, Default)]
pub struct WriteNote(Arc<OnceLock<String>>);

impl WriteNote {
    /// The first note stands.
    pub fn set(&self, subject: &str) {
        self.0.get_or_init(|| subject.to_owned());
    }

    pub fn get(&self) -> Option<&str> {
        self.0.get().map(String::as_str)
    }
}

/// Has the current server function's request recorded, with its author and what it was about.
pub fn note_write(subject: &str) {
    with_context(|request: &Parts| request.extensions.get::<WriteNote>().map(|note| note.set(subject)));
}
