//! What is known about the columns of a relation or a query.

use std::collections::BTreeSet;

/// A relation that a query reads.
#[derive(Clone, Debug)]
pub struct Input {
    /// The caller's name for the relation, handed back in each [`Source`].
    pub relation: String,
    pub columns: Vec<String>,
    /// Whether `columns` lists every column, in order. A documented subset does not.
    pub complete: bool,
}

/// A column of an [`Input`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub relation: String,
    pub column: String,
}

/// How one column is made. Columns that only filter, join or group rows are not among its sources.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Derivation {
    pub sources: BTreeSet<Source>,
    /// Every value is a source's value as it stands, perhaps under another name.
    pub unchanged: bool,
    /// Why there may be more sources than those listed.
    pub unknown: Option<String>,
    /// The functions called on the way, in lower case and without their schema.
    pub functions: BTreeSet<String>,
    /// The strings and numbers written on the way.
    pub literals: BTreeSet<String>,
}

impl Derivation {
    pub(crate) fn copy_of(relation: &str, column: &str) -> Self {
        let source = Source { relation: relation.to_owned(), column: column.to_owned() };
        Self { sources: BTreeSet::from([source]), unchanged: true, ..Self::default() }
    }

    pub(crate) fn unknown(reason: impl Into<String>) -> Self {
        Self { unknown: Some(reason.into()), ..Self::default() }
    }

    /// Adds another place that the column's values come from.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.sources.extend(other.sources);
        self.functions.extend(other.functions);
        self.literals.extend(other.literals);
        self.unchanged &= other.unchanged;
        self.unknown = self.unknown.take().or(other.unknown);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub derivation: Derivation,
}

/// The columns that `*` stands for when they cannot be listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unlisted {
    /// The input whose column of the same name supplies the values.
    pub relation: Option<String>,
    /// Whatever else goes into each of these columns.
    pub besides: Option<Derivation>,
}

impl Unlisted {
    fn derive(&self, name: &str) -> Derivation {
        let copied = self.relation.as_deref().map(|relation| Derivation::copy_of(relation, name));
        let parts = copied.into_iter().chain(self.besides.clone());
        parts
            .reduce(|mut whole, part| {
                whole.absorb(part);
                whole
            })
            .unwrap_or_default()
    }
}

/// The columns of a query or a relation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub(crate) columns: Vec<Column>,
    pub(crate) unlisted: Vec<Unlisted>,
    /// How many leading `columns` are certain to stand at their index.
    pub(crate) placed: usize,
}

impl Shape {
    /// A shape of which nothing is known but the reason.
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::made_from(Derivation::unknown(reason))
    }

    /// Any number of columns, each made in the same way.
    pub(crate) fn made_from(derivation: Derivation) -> Self {
        Self { unlisted: vec![Unlisted { relation: None, besides: Some(derivation) }], ..Self::default() }
    }

    pub(crate) fn of_input(input: Input) -> Self {
        let mut shape = Self::default();
        if !input.complete {
            shape.unlisted.push(Unlisted { relation: Some(input.relation.clone()), besides: None });
        }
        for name in input.columns {
            let derivation = Derivation::copy_of(&input.relation, &name);
            shape.push(name, derivation);
        }
        shape
    }

    /// The columns whose names are known.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Whether [`Self::columns`] lists every column, in order.
    pub fn is_complete(&self) -> bool {
        self.unlisted.is_empty()
    }

    /// Whether a `*` hands on columns of `relation` that could not be listed.
    pub fn hands_on(&self, relation: &str) -> bool {
        self.unlisted.iter().any(|unlisted| unlisted.relation.as_deref() == Some(relation))
    }

    /// Why some columns, whatever their names, cannot be traced in full.
    pub fn blind_spot(&self) -> Option<&str> {
        self.unlisted.iter().find_map(|unlisted| unlisted.besides.as_ref()?.unknown.as_deref())
    }

    /// How the column `name` is made, supposing that it exists. `None` if it cannot exist.
    pub fn derive(&self, name: &str) -> Option<Derivation> {
        let mut named = self.columns.iter().filter(|column| column.name == name);
        match (named.next(), named.next(), self.unlisted.as_slice()) {
            (Some(column), None, _) => Some(column.derivation.clone()),
            (Some(_), Some(_), _) => Some(Derivation::unknown(format!("several columns are called {name}"))),
            (None, _, []) => None,
            (None, _, [only]) => Some(only.derive(name)),
            (None, _, _) => Some(Derivation::unknown(format!(
                "{name} may belong to any of several relations whose columns are not known"
            ))),
        }
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }

    pub(crate) fn push(&mut self, name: String, derivation: Derivation) {
        self.placed += usize::from(self.is_complete());
        self.columns.push(Column { name, derivation });
    }

    pub(crate) fn append(&mut self, other: Self) {
        if self.is_complete() {
            self.placed += other.placed;
        }
        self.columns.extend(other.columns);
        self.unlisted.extend(other.unlisted);
    }

    pub(crate) fn without(mut self, names: &[String]) -> Self {
        let placed = self.columns.iter().take(self.placed);
        self.placed = placed.filter(|column| !names.contains(&column.name)).count();
        self.columns.retain(|column| !names.contains(&column.name));
        self
    }

    pub(crate) fn at(&self, position: usize) -> Derivation {
        match self.columns.get(position) {
            Some(column) if position < self.placed => column.derivation.clone(),
            _ => Derivation::unknown(self.blind_spot().unwrap_or(UNPLACED)),
        }
    }

    /// All columns taken together, as when a whole row is passed to a function.
    pub(crate) fn whole_row(&self) -> Derivation {
        let mut row = Derivation::default();
        for column in &self.columns {
            row.absorb(column.derivation.clone());
        }
        for unlisted in &self.unlisted {
            row.absorb(match unlisted {
                Unlisted { relation: None, besides: Some(besides) } => besides.clone(),
                _ => Derivation::unknown("it reads a whole row whose columns are not known"),
            });
        }
        row
    }

    /// Applies a list of column aliases, which go by position.
    pub(crate) fn renamed(mut self, names: Vec<String>) -> Self {
        if names.len() <= self.placed {
            for (column, name) in self.columns.iter_mut().zip(names) {
                column.name = name;
            }
            return self;
        }
        let mut renamed = Self::default();
        for (position, name) in names.into_iter().enumerate() {
            renamed.push(name, self.at(position));
        }
        renamed.unlisted = self.unlisted;
        renamed
    }

    /// Adds the rows of another branch of a set operation, whose columns are matched by position.
    pub(crate) fn unite(&mut self, other: &Self) {
        let unplaced = Derivation::unknown(UNPLACED);
        for (position, column) in self.columns.iter_mut().enumerate() {
            let part = if position < self.placed { other.at(position) } else { unplaced.clone() };
            column.derivation.absorb(part);
        }
        for unlisted in &mut self.unlisted {
            unlisted.besides.get_or_insert_default().absorb(unplaced.clone());
        }
    }
}

const UNPLACED: &str = "columns are matched by position, and the columns behind a * are not known";
