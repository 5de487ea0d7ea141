//! Names and literals that cannot be printed unquoted.

use std::fmt::{self, Display};

use md5::{Digest, Md5};
use tidemark_diagnostic::{Diagnostic, Result};

/// PostgreSQL silently cuts longer names.
const MAX_NAME_BYTES: usize = 63;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ident(String);

impl Ident {
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// A name as it would be written in SQL: exact in double quotes, otherwise folded to lower case.
    pub fn from_sql(written: &str) -> Self {
        let written = written.trim();
        match written.strip_circumfix('"', '"') {
            Some(quoted) => Self(quoted.replace("\"\"", "\"")),
            None => Self(written.to_ascii_lowercase()),
        }
    }

    /// The bare name, for binding or showing; never for SQL text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// This name with a suffix. A name that must be shortened to fit stays distinct through a hash.
    pub fn suffixed(&self, suffix: &str) -> Self {
        let whole = format!("{}{suffix}", self.0);
        if whole.len() <= MAX_NAME_BYTES {
            return Self(whole);
        }
        let hash = hex::encode(&Md5::digest(&whole)[..6]);
        let room = MAX_NAME_BYTES.saturating_sub(hash.len() + 1 + suffix.len());
        Self(format!("{}_{hash}{suffix}", &self.0[..self.0.floor_char_boundary(room)]))
    }

    /// Refuses a name that PostgreSQL would cut, since two such names could become one.
    pub fn check_length(&self) -> Result<()> {
        if self.0.len() <= MAX_NAME_BYTES {
            return Ok(());
        }
        Err(Diagnostic::new(format!("the name {self} is longer than PostgreSQL's {MAX_NAME_BYTES} bytes"))
            .hint("choose a shorter name, or set an `alias`"))
    }
}

impl Display for Ident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.replace('"', "\"\""))
    }
}

/// A table or view of the connected database.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Relation {
    pub schema: Ident,
    pub name: Ident,
}

impl Relation {
    pub fn new(schema: impl Into<String>, name: impl Into<String>) -> Self {
        Self { schema: Ident::new(schema), name: Ident::new(name) }
    }

    /// A table that only this session sees.
    pub fn temporary(name: impl Into<String>) -> Self {
        Self::new("pg_temp", name)
    }

    /// A relation in the same schema, named by [`Ident::suffixed`].
    pub fn suffixed(&self, suffix: &str) -> Self {
        Self { schema: self.schema.clone(), name: self.name.suffixed(suffix) }
    }

    /// `schema.name` without quotes, for messages.
    pub fn label(&self) -> String {
        format!("{}.{}", self.schema.as_str(), self.name.as_str())
    }
}

impl Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.schema, self.name)
    }
}

/// `text` as a SQL string, for statements that take no bound values.
pub fn literal(text: &str) -> String {
    let quoted = text.replace('\'', "''");
    // The E form reads the same under either setting of `standard_conforming_strings`.
    if quoted.contains('\\') { format!("E'{}'", quoted.replace('\\', "\\\\")) } else { format!("'{quoted}'") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_what_would_end_a_name_or_a_string() {
        assert_eq!(Relation::new("a\"b", "C").to_string(), r#""a""b"."C""#);
        assert_eq!(literal(r"it's \"), r"E'it''s \\'");
        assert_eq!(Ident::from_sql(r#" "A""b" "#).as_str(), "A\"b");
        assert_eq!(Ident::from_sql("Ab").as_str(), "ab");
    }

    #[test]
    fn long_names_stay_distinct_with_a_suffix() {
        let [north, south] = ["north", "south"].map(|end| Ident::new("é".repeat(29) + end).suffixed("__new"));
        assert_ne!(north, south);
        assert!(north.check_length().is_ok() && north.as_str().ends_with("__new"));
    }
}
