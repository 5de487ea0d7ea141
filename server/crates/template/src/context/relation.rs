//! dbt's `Relation`: the name of a table or view, and how it prints.

use std::fmt;

use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::Result;

use crate::value::{self, Members, Object};
use crate::{Argument, Call};

const PARTS: [&str; 3] = ["database", "schema", "identifier"];
const EPHEMERAL_PREFIX: &str = "__dbt__cte__";
const MAX_NAME_LENGTH: usize = 63;

/// A choice for each part of a name. The default is yes to all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Policy {
    pub database: bool,
    pub schema: bool,
    pub identifier: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self { database: true, schema: true, identifier: true }
    }
}

impl Policy {
    pub(crate) fn get(self, part: &str) -> Option<bool> {
        PARTS.iter().zip(self.choices()).find(|(name, _)| **name == part).map(|(_, choice)| choice)
    }

    fn choices(self) -> [bool; 3] {
        [self.database, self.schema, self.identifier]
    }

    fn changed(self, changes: [Option<Value>; 3]) -> Self {
        let [database, schema, identifier] =
            changes.map(|change| change.filter(|choice| !choice.is_none()).map(|choice| choice.is_true()));
        Self {
            database: database.unwrap_or(self.database),
            schema: schema.unwrap_or(self.schema),
            identifier: identifier.unwrap_or(self.identifier),
        }
    }

    fn to_value(self) -> Value {
        value::dict(PARTS.into_iter().zip(self.choices()))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Relation {
    pub database: Option<String>,
    pub schema: Option<String>,
    pub identifier: Option<String>,
    /// dbt's `type`: `table`, `view`, `materialized_view` or `cte`.
    pub kind: Option<String>,
    pub quote: Policy,
    pub include: Policy,
    /// Makes it print as a subquery with this many rows.
    pub limit: Option<u64>,
    /// Makes it print as a subquery with this condition.
    pub filter: Option<String>,
}

/// An identifier in double quotation marks.
pub(crate) fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

impl Relation {
    pub fn new(database: Option<&str>, schema: Option<&str>, identifier: Option<&str>) -> Self {
        let [database, schema, identifier] =
            [database, schema, identifier].map(|part| part.map(str::to_owned));
        Self { database, schema, identifier, ..Self::default() }
    }

    /// The common table expression that stands for an ephemeral model.
    pub fn ephemeral(name: &str) -> Self {
        Self {
            kind: Some("cte".to_owned()),
            quote: Policy { identifier: false, ..Policy::default() },
            ..Self::new(None, None, Some(&format!("{EPHEMERAL_PREFIX}{name}")))
        }
    }

    /// The name alone, without the subquery for a limit or a filter.
    pub fn render(&self) -> String {
        itertools::izip!(self.path(), self.include.choices(), self.quote.choices())
            .filter_map(|(part, include, quote)| Some((part.filter(|_| include)?, quote)))
            .map(|(part, quote)| if quote { quoted(part) } else { part.to_owned() })
            .join(".")
    }

    /// The schema and the identifier as the catalog spells them: in lower case unless they are quoted.
    pub(super) fn catalog_names(&self) -> [Option<String>; 2] {
        [(&self.schema, self.quote.schema), (&self.identifier, self.quote.identifier)].map(|(part, quote)| {
            part.as_ref().map(|part| if quote { part.clone() } else { part.to_ascii_lowercase() })
        })
    }

    fn path(&self) -> [Option<&str>; 3] {
        [self.database.as_deref(), self.schema.as_deref(), self.identifier.as_deref()]
    }

    fn is(&self, kinds: &[&str]) -> Value {
        self.kind.as_deref().is_some_and(|kind| kinds.contains(&kind)).into()
    }

    fn with_path(mut self, changes: [Option<Value>; 3]) -> Result<Self> {
        for (part, change) in
            [&mut self.database, &mut self.schema, &mut self.identifier].into_iter().zip(changes)
        {
            if let Some(change) = change {
                *part = name_part(&change)?;
            }
        }
        Ok(self)
    }

    /// Applies the keyword arguments that `create` and `incorporate` share.
    fn incorporated(mut self, call: &Call) -> Result<Self> {
        let parts = |name| PARTS.map(|part| value::attribute(call.args.named(name)?, part));
        self.quote = self.quote.changed(parts("quote_policy"));
        self.include = self.include.changed(parts("include_policy"));
        if let Some(kind) = call.args.named("type") {
            self.kind = name_part(kind)?;
        }
        if let Some(limit) = call.args.named("limit") {
            self.limit = value::as_integer(limit).and_then(|limit| limit.try_into().ok());
        }
        self.with_path(parts("path"))
    }

    /// PostgreSQL would cut a longer name short, and two tables could then collide.
    fn checked(self) -> Result<Value> {
        match (&self.identifier, &self.kind) {
            (Some(name), Some(_)) if name.chars().count() > MAX_NAME_LENGTH => {
                bail!("the relation name `{name}` is longer than {MAX_NAME_LENGTH} characters")
            }
            _ => Ok(value::object(self)),
        }
    }

    fn information_schema(&self, view: Option<&str>) -> Self {
        let name = ["INFORMATION_SCHEMA"].into_iter().chain(view).join(".");
        Self {
            kind: Some("view".to_owned()),
            quote: Policy { identifier: false, ..self.quote },
            ..Self::new(self.database.as_deref(), None, Some(&name))
        }
    }

    fn matches(&self, wanted: [Argument; 3]) -> Result<bool> {
        let mut matches = true;
        for (part, wanted) in self.path().into_iter().zip(wanted) {
            matches &= wanted.optional_text()?.is_none_or(|wanted| part == Some(wanted));
        }
        Ok(matches)
    }
}

fn name_part(part: &Value) -> Result<Option<String>> {
    match part.as_str() {
        None if !part.is_none() && !part.is_undefined() => {
            bail!("a part of a relation's name must be text, not {}", value::type_name(part))
        }
        text => Ok(text.map(str::to_owned)),
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.identifier.as_deref().unwrap_or_default();
        let alias = |purpose| {
            format!("_dbt_{purpose}_subq_{}", name.replace(|letter: char| !letter.is_alphanumeric(), "_"))
        };
        let rows = match self.limit {
            None => self.render(),
            Some(0) => format!("(select * from {} where false limit 0) {}", self.render(), alias("limit")),
            Some(limit) => format!("(select * from {} limit {limit}) {}", self.render(), alias("limit")),
        };
        match &self.filter {
            Some(filter) => write!(f, "(select * from {rows} where {filter}) {}", alias("et_filter")),
            None => f.write_str(&rows),
        }
    }
}

impl Object for Relation {
    fn type_name(&self) -> &'static str {
        "Relation"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        Some(match name {
            "database" => self.database.as_deref().into(),
            "schema" => self.schema.as_deref().into(),
            "identifier" | "name" | "table" => self.identifier.as_deref().into(),
            "type" => self.kind.as_deref().into(),
            "path" => value::dict(PARTS.into_iter().zip(self.path())),
            "quote_policy" => self.quote.to_value(),
            "include_policy" => self.include.to_value(),
            "quote_character" => "\"".into(),
            "catalog_names" => value::tuple(self.catalog_names()),
            "limit" => self.limit.into(),
            "metadata" => value::dict([("type", "PostgresRelation")]),
            "is_table" => self.is(&["table"]),
            "is_view" => self.is(&["view"]),
            "is_cte" => self.is(&["cte"]),
            "is_materialized_view" => self.is(&["materialized_view"]),
            "is_function" => self.is(&["function"]),
            "can_be_renamed" | "can_be_replaced" => self.is(&["table", "view"]),
            "is_pointer" | "dbt_created" => false.into(),
            _ => return class().attribute(name),
        })
    }

    /// Packages tell a relation from a string with `is mapping` and `.get('metadata')`.
    fn is_mapping(&self) -> bool {
        true
    }

    fn contains(&self, key: &Value) -> Option<bool> {
        Some(key.as_str().and_then(|name| self.attribute(name)).is_some())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let parts = || call.bind(PARTS).map(|parts| parts.map(|part| part.get().cloned()));
        let changed = match name {
            "include" => Self { include: self.include.changed(parts()?), ..self.clone() },
            "quote" => Self { quote: self.quote.changed(parts()?), ..self.clone() },
            "replace_path" => self.clone().with_path(parts()?)?,
            "incorporate" | "replace" => self.clone().incorporated(call)?,
            "without_identifier" => Self { identifier: None, ..self.clone() },
            "information_schema" | "information_schema_only" => {
                self.information_schema(call.only("view_name")?.get().and_then(Value::as_str))
            }
            "render" => return Ok(Some(self.render().into())),
            "render_limited" => return Ok(Some(Self { filter: None, ..self.clone() }.to_string().into())),
            "quoted" => return Ok(Some(quoted(call.only("identifier")?.text()?).into())),
            "matches" => return Ok(Some(self.matches(call.bind(PARTS)?)?.into())),
            "relation_max_name_length" => return Ok(Some(MAX_NAME_LENGTH.into())),
            "get" => {
                let [key, default] = call.bind(["key", "default"])?;
                return Ok(Some(self.attribute(key.text()?).unwrap_or_else(|| default.or(()))));
            }
            _ => return Ok(None),
        };
        changed.checked().map(Some)
    }

    fn method_names(&self) -> &'static [&'static str] {
        &[
            "get",
            "include",
            "incorporate",
            "information_schema",
            "matches",
            "quote",
            "render",
            "without_identifier",
        ]
    }

    fn text(&self) -> Result<String> {
        Ok(self.to_string())
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<PostgresRelation {}>", self.render()))
    }

    fn equals(&self, other: &Value) -> bool {
        value::downcast::<Self>(other) == Some(self)
    }
}

/// `api.Relation`
pub(super) fn class() -> Members {
    const FUNCTIONS: &[(&str, value::Builtin)] = &[
        ("create", create),
        ("scd_args", |call| {
            let [key, updated_at] = call.bind(["primary_key", "updated_at"])?;
            let parts = if key.required()?.as_str().is_some() { vec![key.or(())] } else { key.items()? };
            Ok(value::list(parts.into_iter().chain([updated_at.or(())])))
        }),
        ("add_ephemeral_prefix", |call| {
            Ok(format!("{EPHEMERAL_PREFIX}{}", call.only("name")?.text()?).into())
        }),
    ];
    Members::new("api.Relation", FUNCTIONS).constants(|name| match name {
        "Table" | "View" | "CTE" | "External" => Some(name.to_lowercase().into()),
        "MaterializedView" => Some("materialized_view".into()),
        _ => None,
    })
}

fn create(call: &Call) -> Result<Value> {
    let [database, schema, identifier, kind] = call.pick(["database", "schema", "identifier", "type"]);
    let blank = Relation {
        kind: name_part(&kind.or(()))?,
        quote: call.renderer().scope().quoting,
        ..Relation::default()
    };
    blank
        .with_path([database, schema, identifier].map(|part| part.get().cloned()))?
        .incorporated(call)?
        .checked()
}
