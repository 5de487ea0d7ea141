//! How a handler tells the audit log that its request is a write.

use std::sync::{Arc, Mutex, PoisonError};

use axum::http::request::Parts;
use leptos::prelude::with_context;

/// Travels with each request. Whatever needs the operator role or more is a write without saying so.
#[derive(Clone, Default)]
pub struct WriteNote(Arc<Mutex<Option<String>>>);

impl WriteNote {
    pub fn add(&self, subject: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default().push_str(subject);
    }

    pub fn take(&self) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

/// Has the current server function's request recorded, with its author and what it was about.
pub fn note_write(subject: &str) {
    with_context(|request: &Parts| request.extensions.get::<WriteNote>().map(|note| note.add(subject)));
}
