//! PostgreSQL's rules for what a name in a query refers to.

use sqlparser::ast::{Ident, NamedWindowDefinition, ObjectName};

use crate::Inputs;
use crate::shape::{Derivation, Shape};

/// The name that PostgreSQL sees: unquoted identifiers fold to lower case.
pub(crate) fn folded(ident: &Ident) -> String {
    match ident.quote_style {
        Some(_) => ident.value.clone(),
        None => ident.value.to_ascii_lowercase(),
    }
}

pub(crate) fn name_parts(name: &ObjectName) -> Vec<String> {
    name.0.iter().filter_map(|part| part.as_ident().map(folded)).collect()
}

/// The common table expressions of one `with`, inside those of the queries around it.
pub(crate) struct Ctes<'a> {
    pub shapes: &'a [(String, Shape)],
    pub outer: Option<&'a Ctes<'a>>,
}

/// Everything outside a query that the query may refer to.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub inputs: Inputs<'a>,
    pub ctes: Option<&'a Ctes<'a>>,
    pub outer: Option<&'a Scope<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        Self { inputs, ctes: None, outer: None }
    }

    pub fn relation(&self, parts: &[String]) -> Shape {
        let cte = std::iter::successors(self.ctes, |ctes| ctes.outer)
            .flat_map(|ctes| ctes.shapes.iter().rev())
            .find(|(name, _)| std::slice::from_ref(name) == parts);
        cte.map_or_else(|| Shape::of_input((self.inputs)(parts)), |(_, shape)| shape.clone())
    }
}

/// What a `from` clause, or a part of one, brings into view.
#[derive(Clone, Default)]
pub(crate) struct Tables {
    /// Each table under its alias, or else under its name as written.
    pub named: Vec<(Vec<String>, Shape)>,
    /// What `*` and bare column names see, after `using` has merged columns.
    pub star: Shape,
}

impl Tables {
    pub fn single(name: Vec<String>, shape: Shape) -> Self {
        Self { star: shape.clone(), named: vec![(name, shape)] }
    }

    pub fn append(&mut self, other: Self) {
        self.named.extend(other.named);
        self.star.append(other.star);
    }

    fn table(&self, qualifier: &[String]) -> Option<&Shape> {
        let matching = |(name, _): &&(Vec<String>, Shape)| {
            !name.is_empty() && (name.ends_with(qualifier) || qualifier.ends_with(name))
        };
        self.named.iter().find(matching).map(|(_, shape)| shape)
    }
}

/// The names in view of one `select`.
pub(crate) struct Scope<'a> {
    pub context: Context<'a>,
    pub tables: &'a Tables,
    pub windows: &'a [NamedWindowDefinition],
}

impl<'a> Scope<'a> {
    /// The context of a correlated or lateral subquery.
    pub fn inner(&'a self) -> Context<'a> {
        Context { outer: Some(self), ..self.context }
    }

    fn levels(&self) -> impl Iterator<Item = &Tables> {
        std::iter::successors(Some(self), |scope| scope.context.outer).map(|scope| scope.tables)
    }

    pub fn table(&self, qualifier: &[String]) -> Shape {
        let found = self.levels().find_map(|tables| tables.table(qualifier)).cloned();
        found.unwrap_or_else(|| Shape::unknown(format!("no table is called {}", qualifier.join("."))))
    }

    pub fn column(&self, parts: &[String]) -> Derivation {
        let found = match parts.split_last() {
            Some((name, [])) => self.bare_name(name),
            Some((name, qualifier)) => {
                self.levels().find_map(|tables| tables.table(qualifier)).and_then(|table| table.derive(name))
            }
            None => None,
        };
        found.unwrap_or_else(|| Derivation::unknown(format!("no input has a column {}", parts.join("."))))
    }

    /// The innermost level with such a column wins, and failing that the name is a whole row. A level
    /// whose columns are not known may or may not have it, so it settles the matter only when alone.
    fn bare_name(&self, name: &str) -> Option<Derivation> {
        let mut candidates = Vec::new();
        let mut listed = false;
        for tables in self.levels() {
            candidates.extend(tables.star.derive(name));
            listed = tables.star.lists(name);
            if listed {
                break;
            }
        }
        if !listed {
            let qualifier = [name.to_owned()];
            candidates
                .extend(self.levels().find_map(|tables| tables.table(&qualifier)).map(Shape::whole_row));
        }
        candidates.dedup();
        if candidates.len() > 1 {
            return Some(Derivation::unknown(format!(
                "{name} has several possible meanings while the columns of an input are not known"
            )));
        }
        candidates.pop()
    }
}
