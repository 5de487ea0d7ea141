//! Errors as data: a reason, a place and a hint, which the terminal and the pages both render.

mod place;
pub mod secrets;

use std::fmt::{self, Display};

pub use place::Place;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it. Its builders mask registered secrets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub hint: Option<String>,
    pub notes: Vec<String>,
    /// A SQLSTATE, or the name of a warning's kind.
    pub code: Option<String>,
    /// The statement that the database refused, kept so that a caller can point into its own file.
    #[serde(skip)]
    pub statement: Option<Box<Statement>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub sql: String,
    /// The byte that the database complained about.
    pub offset: usize,
}

impl Diagnostic {
    pub fn new(message: impl Display) -> Self {
        Self { message: masked(message), ..Self::default() }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(Box::new(place)), ..self }
    }

    /// Sets the place unless a more exact one is already known.
    pub fn or_at(self, place: impl FnOnce() -> Place) -> Self {
        if self.place.is_some() { self } else { self.at(place()) }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(masked(hint)), ..self }
    }

    pub fn note(mut self, note: impl Display) -> Self {
        self.notes.push(masked(note));
        self
    }

    pub fn code(self, code: impl Into<String>) -> Self {
        Self { code: Some(code.into()), ..self }
    }

    pub fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    /// Puts what was being attempted in front of the reason.
    pub fn context(self, attempt: impl Display) -> Self {
        Self { message: format!("{}: {}", masked(attempt), self.message), ..self }
    }

    /// Hints at the known name nearest to a misspelt one, if any is near.
    pub fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(written, known) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

/// The known name that `written` most likely misspells.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let allowed = written.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= allowed * 2)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

fn masked(text: impl Display) -> String {
    secrets::mask(&text.to_string()).into_owned()
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(place) = &self.place {
            place.write_pointer(f)?;
        }
        for note in &self.notes {
            write!(f, "\n  = note: {note}")?;
        }
        if let Some(hint) = &self.hint {
            write!(f, "\n  = hint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

impl From<std::io::Error> for Diagnostic {
    fn from(error: std::io::Error) -> Self {
        let denied = matches!(
            error.kind(),
            std::io::ErrorKind::PermissionDenied | std::io::ErrorKind::ReadOnlyFilesystem
        );
        match error.downcast::<Self>() {
            Ok(inner) => inner,
            Err(error) if denied => {
                Self::new(error).hint("give the user who runs Tidemark access to this path")
            }
            Err(error) => Self::new(error),
        }
    }
}

/// Turns a library's error into a [`Diagnostic`] that says what was being attempted.
pub trait Context<T> {
    fn context(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl Display) -> Result<T> {
        self.map_err(|error| Diagnostic::new(format!("{attempt}: {error}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_at_the_character_in_its_line() {
        let text = "select 1\nfrom é, nowhere\n";
        let place = Place::at_offset("models/a.sql", text, text.find("nowhere").unwrap());
        let shown = Diagnostic::new("no such table").at(place).suggest("ordrs", ["orders", "x"]).to_string();
        assert_eq!(
            shown,
            "no such table\n  --> models/a.sql:2:9\n   |\n 2 | from é, nowhere\n   |         ^^^^^^^\n  \
             = hint: did you mean `orders`?"
        );
    }

    #[test]
    fn suggests_nothing_for_a_distant_name() {
        assert_eq!(closest("customers", ["orders", "payments"]), None);
    }

    #[test]
    fn masks_secrets_in_every_part() {
        secrets::register("tulip-4471");
        let shown = Diagnostic::new("no database tulip-4471")
            .at(Place::at_line("a.yml", "db: tulip-4471", 1))
            .note("tulip-4471")
            .hint("tulip-4471")
            .to_string();
        assert!(!shown.contains("tulip") && shown.contains("no database *****"), "{shown}");
    }
}
