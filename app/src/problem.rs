//! The error of every server function.

use leptos::server_fn::codec::JsonEncoding;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProblemKind {
    Failed,
    NotFound,
    Forbidden,
}

/// A diagnostic on its way to a page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    pub diagnostic: Diagnostic,
}

impl Problem {
    /// The address names nothing. A page that loads this answers 404.
    pub fn not_found(message: impl std::fmt::Display) -> Self {
        Self { kind: ProblemKind::NotFound, diagnostic: Diagnostic::new(message) }
    }
}

impl From<Diagnostic> for Problem {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { kind: ProblemKind::Failed, diagnostic }
    }
}

impl FromServerFnError for Problem {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        match error {
            ServerFnErrorErr::Request(_) => Diagnostic::new("The Tidemark server did not answer")
                .hint("Check that it is still running, then try again."),
            other => Diagnostic::new("The server's answer could not be read")
                .note(other.to_string())
                .hint("Reload the page: the server may have been updated, or you may have been signed out."),
        }
        .into()
    }
}
