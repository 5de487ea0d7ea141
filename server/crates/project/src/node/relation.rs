//! The name of a node's table or view.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// Which parts of a name are printed in double quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Quoting {
    pub database: bool,
    pub schema: bool,
    pub identifier: bool,
}

impl Default for Quoting {
    fn default() -> Self {
        Self { database: true, schema: true, identifier: true }
    }
}

/// A three-part name as the project spells it. It prints as `ref` would.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct RelationName {
    pub database: Arc<str>,
    pub schema: Arc<str>,
    /// The alias, or a source's identifier.
    pub identifier: String,
    pub quoting: Quoting,
}

impl RelationName {
    /// The schema as PostgreSQL's catalog spells it: in lower case if the project does not quote it.
    pub fn catalog_schema(&self) -> Cow<'_, str> {
        in_catalog(&self.schema, self.quoting.schema)
    }

    /// The table or view as PostgreSQL's catalog spells it.
    pub fn catalog_name(&self) -> Cow<'_, str> {
        in_catalog(&self.identifier, self.quoting.identifier)
    }
}

fn in_catalog(part: &str, is_quoted: bool) -> Cow<'_, str> {
    if is_quoted {
        return part.into();
    }
    match part.strip_circumfix('"', '"') {
        Some(inner) => inner.replace("\"\"", "\"").into(),
        None => part.to_ascii_lowercase().into(),
    }
}

impl fmt::Display for RelationName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (&*self.database, self.quoting.database),
            (&*self.schema, self.quoting.schema),
            (&*self.identifier, self.quoting.identifier),
        ];
        for (position, (part, is_quoted)) in parts.iter().filter(|(part, _)| !part.is_empty()).enumerate() {
            if position > 0 {
                f.write_str(".")?;
            }
            if *is_quoted {
                write!(f, "\"{}\"", part.replace('"', "\"\""))?;
            } else {
                f.write_str(part)?;
            }
        }
        Ok(())
    }
}
