//! The things a project defines, each a vertex of its DAG.

mod column;
mod details;
mod function;
mod generic_test;
mod relation;
mod source;
mod unit_test;

use std::fmt;
use std::sync::Arc;

pub use column::{Column, Constraint, ConstraintKind};
pub use details::{Details, Exposure, Model, Operation, Owner, RunPhase, Semantic, Version};
pub use function::{Argument, Function, Overload, Returns};
pub use generic_test::GenericTest;
pub use relation::{Quoting, RelationName};
use serde::Serialize;
pub use source::{Freshness, Period, Source, Threshold};
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_template::Source as Jinja;
pub use unit_test::{Fixture, FixtureFormat, FixtureRows, Given, Overrides, UnitTest};

use crate::lookup::Wanted;
use crate::{Config, Map, SourceFile};

/// The position of an enabled node in [`crate::Project::nodes`]. It holds for one load only.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct NodeId(pub usize);

/// dbt's resource types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    Model,
    Seed,
    Snapshot,
    /// A data test, generic or singular.
    Test,
    UnitTest,
    Source,
    Analysis,
    /// An `on-run-start` or `on-run-end` hook.
    Operation,
    Exposure,
    Metric,
    SemanticModel,
    SavedQuery,
    Function,
}

impl NodeKind {
    pub const ALL: [Self; 13] = [
        Self::Model,
        Self::Seed,
        Self::Snapshot,
        Self::Test,
        Self::UnitTest,
        Self::Source,
        Self::Analysis,
        Self::Operation,
        Self::Exposure,
        Self::Metric,
        Self::SemanticModel,
        Self::SavedQuery,
        Self::Function,
    ];

    /// The name in unique ids, artifacts and `--resource-type`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Seed => "seed",
            Self::Snapshot => "snapshot",
            Self::Test => "test",
            Self::UnitTest => "unit_test",
            Self::Source => "source",
            Self::Analysis => "analysis",
            Self::Operation => "operation",
            Self::Exposure => "exposure",
            Self::Metric => "metric",
            Self::SemanticModel => "semantic_model",
            Self::SavedQuery => "saved_query",
            Self::Function => "function",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == name)
    }

    /// Whether `ref` can name a node of this kind.
    pub fn is_refable(self) -> bool {
        matches!(self, Self::Model | Self::Seed | Self::Snapshot)
    }

    pub fn is_test(self) -> bool {
        matches!(self, Self::Test | Self::UnitTest)
    }
}

impl fmt::Display for NodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The arguments of one `ref` call.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Ref {
    pub name: String,
    pub package: Option<String>,
    pub version: Option<Version>,
}

/// What a node's code named while it was parsed.
#[derive(Debug, Clone, Default)]
pub struct Mentions {
    pub refs: Vec<Ref>,
    /// Source name and table name.
    pub sources: Vec<[String; 2]>,
    /// A name, or a package and a name.
    pub metrics: Vec<Vec<String>>,
    /// A name, or a package and a name.
    pub functions: Vec<Vec<String>>,
    /// Unique ids of the macros it calls itself.
    pub macros: Vec<String>,
}

impl Mentions {
    pub(crate) fn extend(&mut self, more: Self) {
        self.refs.extend(more.refs);
        self.sources.extend(more.sources);
        self.metrics.extend(more.metrics);
        self.functions.extend(more.functions);
        for called in more.macros {
            if !self.macros.contains(&called) {
                self.macros.push(called);
            }
        }
    }

    pub(crate) fn wanted(&self) -> impl Iterator<Item = Wanted<'_>> {
        let sources = self.sources.iter().map(Wanted::Source);
        let metrics = self.metrics.iter().map(|names| Wanted::Metric(names));
        let functions = self.functions.iter().map(|names| Wanted::Function(names));
        sources.chain(self.refs.iter().map(Wanted::Ref)).chain(metrics).chain(functions)
    }
}

/// A model, seed, snapshot, test, source or other resource.
#[derive(Debug, Clone)]
pub struct Node {
    pub id: NodeId,
    /// dbt's id, such as `model.shop.orders`.
    pub unique_id: String,
    pub kind: NodeKind,
    /// For a source, the table's name; for a versioned model, the name without the version.
    pub name: String,
    pub package: Arc<str>,
    pub fqn: Vec<String>,
    /// The path below the resource folder: `marts/orders.sql`.
    pub path: String,
    /// The file that defines the node. A seed's text is not kept: read `file.absolute_path()`.
    pub file: Arc<SourceFile>,
    /// The line of `file` where the definition starts, from 1.
    pub line: usize,
    /// The properties file that describes the node, and the line there.
    pub patch: Option<(Arc<SourceFile>, usize)>,
    /// Where the node is built; for a data test, where its failures are stored.
    pub relation: RelationName,
    /// The Jinja and SQL as written; empty for nodes without code.
    pub raw_code: Arc<str>,
    /// SHA-256 in hex, as dbt computes it; empty for generic tests.
    pub checksum: String,
    pub config: Config,
    /// Markdown, with doc blocks filled in.
    pub description: String,
    /// Unique ids of the doc blocks in the description.
    pub doc_blocks: Vec<String>,
    /// The columns declared in YAML, in their order.
    pub columns: Vec<Column>,
    /// Its own tags and inherited ones, without repeats.
    pub tags: Vec<String>,
    /// The group it belongs to; a generic test has its model's.
    pub group: Option<String>,
    /// Its direct parents, without repeats.
    pub depends_on: Vec<NodeId>,
    pub mentions: Mentions,
    pub details: Details,
}

impl Node {
    pub fn is_ephemeral(&self) -> bool {
        self.kind == NodeKind::Model && self.config.materialized() == "ephemeral"
    }

    /// Whether the node names a table or view: sources, seeds, snapshots and models that are not ephemeral.
    pub fn has_relation(&self) -> bool {
        self.kind == NodeKind::Source || (self.kind.is_refable() && !self.is_ephemeral())
    }

    pub(crate) fn is_python(&self) -> bool {
        std::path::Path::new(&self.file.path)
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("py"))
    }

    /// `raw_code` with its place. It is compiled anew each time, which costs less than the memory to keep it.
    pub(crate) fn jinja(&self) -> Jinja {
        Jinja::embedded(&self.file.shown_path, self.line, &*self.raw_code)
    }

    /// A Python model fails when it is compiled, so that the rest of the project still runs.
    pub(crate) fn require_sql(&self) -> Result<()> {
        if !self.is_python() {
            return Ok(());
        }
        let message =
            format!("the {} `{}` is written in Python, which Tidemark does not run", self.kind, self.label());
        Err(Diagnostic::new(message)
            .at(self.place())
            .hint("rewrite it in SQL, or list the file in .dbtignore"))
    }

    /// Whether the node has Jinja for [`crate::Project::compile`].
    pub fn has_code(&self) -> bool {
        use NodeKind::{Analysis, Function, Model, Operation, Snapshot, Test};
        matches!(self.kind, Model | Snapshot | Test | Analysis | Operation | Function)
    }

    /// The name people use: `orders`, `prices.v2`, or `raw.orders` for a source.
    pub fn label(&self) -> String {
        match (self.source(), self.version()) {
            (Some(source), _) => format!("{}.{}", source.source_name, self.name),
            (None, Some(version)) => format!("{}.v{version}", self.name),
            (None, None) => self.name.clone(),
        }
    }

    /// The name, and for a unit test the version of its model: `rounds_down_v2`.
    pub(crate) fn versioned_name(&self) -> String {
        let version = self.unit_test().and_then(|test| test.version.as_ref());
        version.map_or_else(|| self.name.clone(), |version| format!("{}_v{version}", self.name))
    }

    /// What follows `__dbt__cte__` when the node is read as a CTE.
    pub(crate) fn cte_suffix(&self) -> String {
        let name = self.source().map_or_else(
            || self.relation.identifier.clone(),
            |source| format!("{}__{}", source.source_name, self.name),
        );
        name.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "_")
    }

    /// Where its SQL goes below `target/compiled` and `target/run`: `shop/models/orders.sql`.
    pub fn artifact_path(&self) -> String {
        let original = self.file.path.trim_start_matches("./");
        if matches!(self.kind, NodeKind::UnitTest | NodeKind::Snapshot) {
            format!("{}/{original}/{}.sql", self.package, self.versioned_name())
        } else if original.rsplit('/').next() == self.path.rsplit('/').next() {
            format!("{}/{original}", self.package)
        } else {
            format!("{}/{original}/{}", self.package, self.path)
        }
    }

    /// Where the node is defined, for an error about it.
    pub fn place(&self) -> Place {
        self.file.place(self.line)
    }

    pub fn meta(&self) -> &Map {
        self.config.meta()
    }

    /// A declared column, by its name in any letter case.
    pub fn column(&self, name: &str) -> Option<&Column> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }

    /// Its `event_time` as SQL: in quotes if the column, or else its source, asks for them.
    pub fn event_time(&self) -> Option<String> {
        let name = self.config.str("event_time")?;
        let declared = self.columns.iter().find(|column| column.name == name).and_then(|column| column.quote);
        let is_quoted = declared.or_else(|| self.source()?.quoting.get("column")?.as_bool());
        Some(if is_quoted == Some(true) { format!("\"{name}\"") } else { name.to_owned() })
    }

    pub fn model(&self) -> Option<&Model> {
        if let Details::Model(model) = &self.details { Some(model) } else { None }
    }

    pub fn version(&self) -> Option<&Version> {
        self.model()?.version.as_ref()
    }

    /// A model's constraints that are declared on the model rather than on one column.
    pub fn constraints(&self) -> &[Constraint] {
        self.model().map_or(&[], |model| &model.constraints)
    }

    pub fn source(&self) -> Option<&Source> {
        if let Details::Source(source) = &self.details { Some(source) } else { None }
    }

    /// `None` for a singular test too.
    pub fn generic_test(&self) -> Option<&GenericTest> {
        if let Details::GenericTest(test) = &self.details { Some(test) } else { None }
    }

    pub fn unit_test(&self) -> Option<&UnitTest> {
        if let Details::UnitTest(test) = &self.details { Some(test) } else { None }
    }

    pub fn exposure(&self) -> Option<&Exposure> {
        if let Details::Exposure(exposure) = &self.details { Some(exposure) } else { None }
    }

    pub fn operation(&self) -> Option<&Operation> {
        if let Details::Operation(operation) = &self.details { Some(operation) } else { None }
    }
}
