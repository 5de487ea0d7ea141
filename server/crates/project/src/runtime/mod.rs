//! Rendering a project's Jinja with `execute` on.

mod ctes;
mod render;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use tidemark_diagnostic::Result;
use tidemark_template::{Database, Value};

use crate::{Flags, Node, NodeId, Overrides, RelationName};

/// What one render sees besides the project. Make one for an invocation, and clone and adjust it for each node.
#[derive(Clone)]
pub struct Runtime {
    /// Without one, a template that queries fails.
    pub database: Option<Arc<dyn Database>>,
    pub invocation_id: Arc<str>,
    pub started_at: DateTime<Utc>,
    pub flags: Arc<Flags>,
    /// Unique ids: `selected_resources`.
    pub selected: Arc<[String]>,
    /// Names added to the context or replacing its own: `results`, `schemas`, `this`, `sql`, `compiled_code`…
    pub names: IndexMap<String, Value>,
    /// Macros, vars and environment variables that replace the project's.
    pub overrides: Option<Arc<Overrides>>,
    pub references: Option<ReferenceHook>,
    /// `model.batch`, for a microbatch model.
    pub batch: Option<Batch>,
}

/// Decides how a `ref` or `source` to the given node prints. It is asked for ephemeral models too.
pub type ReferenceHook = Arc<dyn Fn(&Node) -> Result<Reference> + Send + Sync>;

/// The default prints the node as usual.
#[derive(Debug, Clone, Default)]
pub struct Reference {
    /// Another relation to read instead, for `--defer`.
    pub relation: Option<RelationName>,
    /// A query to read instead, injected as a CTE like an ephemeral model: a unit test's fixture.
    pub query: Option<String>,
    /// 0 for `--empty`.
    pub limit: Option<u64>,
    /// An SQL condition on its rows, for a batch or a sample.
    pub filter: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Batch {
    pub id: String,
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
}

#[derive(Debug, Clone, Default)]
pub struct Compiled {
    /// Ready to run, with `ctes` injected.
    pub sql: String,
    /// The ephemeral models it reads, each after those it needs.
    pub ctes: Vec<Cte>,
}

#[derive(Debug, Clone)]
pub struct Cte {
    pub node: NodeId,
    /// `__dbt__cte__orders`.
    pub name: String,
    pub sql: String,
}

impl Runtime {
    /// A new invocation, starting now.
    pub fn new(flags: Flags) -> Self {
        Self {
            database: None,
            invocation_id: uuid::Uuid::new_v4().to_string().into(),
            started_at: Utc::now(),
            flags: Arc::new(flags),
            selected: Arc::default(),
            names: IndexMap::new(),
            overrides: None,
            references: None,
            batch: None,
        }
    }
}
