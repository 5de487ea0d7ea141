//! Column lineage across a project.
//!
//! A model is compiled and traced when a question first reaches it, and then remembered. The database is
//! asked only for what the SQL and the docs leave open, and the answers do without it when it is down.

mod walk;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_lineage::{Input, Shape};
use tidemark_project::{Node, NodeId, NodeKind, Project, Reference};
use tidemark_warehouse::{Ident, Isolation, Session};

use crate::job::runtime;
use crate::{Engine, Rendering, column_name, relation_of};

/// What is known of one node's columns.
struct Traced {
    /// `None` for a node without SQL.
    shape: Option<Shape>,
    columns: Vec<String>,
    /// Whether `columns` lists all of them, in order.
    is_complete: bool,
}

pub struct ColumnLineage {
    engine: Engine,
    traced: Vec<OnceLock<Traced>>,
    is_database_down: AtomicBool,
}

impl ColumnLineage {
    /// Costs nothing until it is asked. Make another when the project or the database's tables change.
    pub fn new(engine: &Engine) -> Self {
        let traced = engine.project.nodes().iter().map(|_| OnceLock::new()).collect();
        Self { engine: engine.clone(), traced, is_database_down: AtomicBool::new(false) }
    }

    /// Nodes that are asked about must be of this reading of the project.
    pub fn project(&self) -> &Project {
        &self.engine.project
    }

    /// The names of a node's columns, as far as they are known.
    pub fn columns(&self, node: &Node) -> &[String] {
        self.traced(node).map_or(&[], |traced| &traced.columns)
    }

    /// The node and the column that `MODEL.COLUMN` or `SOURCE.TABLE.COLUMN` names.
    pub fn find(&self, written: &str) -> Result<(&Node, String)> {
        let node_called = |name: &str| {
            let kinds = [NodeKind::Model, NodeKind::Snapshot, NodeKind::Seed, NodeKind::Source];
            kinds
                .into_iter()
                .find_map(|kind| self.project().find(kind, name.trim_start_matches("source:")).ok())
        };
        let splits = written
            .rmatch_indices('.')
            .filter_map(|(at, _)| Some((written.get(..at)?, written.get(at + 1..)?)));
        let Some((node, column)) =
            splits.clone().find_map(|(name, column)| Some((node_called(name)?, column)))
        else {
            return Err(match (node_called(written), splits.clone().next()) {
                (Some(node), _) => {
                    Diagnostic::new(format!("name a column of {}, as in `{written}.COLUMN`", node.label()))
                        .note(format!("known columns: {}", self.columns(node).join(", ")))
                }
                (None, split) => {
                    let name = split.map_or(written, |(name, _)| name);
                    let labels = self
                        .project()
                        .nodes()
                        .iter()
                        .filter(|node| has_columns(node))
                        .map(Node::label)
                        .collect_vec();
                    Diagnostic::new(format!("no model, snapshot, seed or source is called `{name}`"))
                        .hint("write MODEL.COLUMN or SOURCE.TABLE.COLUMN")
                        .suggest(name, labels.iter().map(String::as_str))
                }
            });
        };
        Ok((node, self.column_called(node, column)?))
    }

    /// A column's name as PostgreSQL spells it. Any name is accepted while some columns are unknown.
    pub fn column_called(&self, node: &Node, written: &str) -> Result<String> {
        let (known, folded) = (self.columns(node), Ident::from_sql(written));
        let exact = known.iter().find(|name| *name == written || *name == folded.as_str());
        match exact.or_else(|| known.iter().find(|name| name.eq_ignore_ascii_case(written))) {
            Some(name) => Ok(name.clone()),
            None if self.traced(node).is_some_and(|traced| !traced.is_complete) => {
                Ok(folded.as_str().to_owned())
            }
            None => Err(Diagnostic::new(format!("{} has no column `{written}`", node.label()))
                .note(format!("its columns: {}", known.join(", ")))
                .suggest(written, known.iter().map(String::as_str))),
        }
    }

    /// Traces parents before children with a list of its own, since a chain of models can be very long.
    fn traced(&self, node: &Node) -> Option<&Traced> {
        let slot = |id: NodeId| self.traced.get(id.0);
        if slot(node.id)?.get().is_none() {
            let session = self.engine.session();
            let mut waiting = vec![node.id];
            while let Some(&id) = waiting.last() {
                let next = self.project().node(id);
                let is_untraced = |parent: &&NodeId| slot(**parent).is_some_and(|slot| slot.get().is_none());
                if let Some(parent) = next.depends_on.iter().find(is_untraced) {
                    waiting.push(*parent);
                } else {
                    // Not `get_or_init`: a thread that holds a connection must not wait for one that needs it.
                    drop(slot(id)?.set(self.trace_node(next, &session)));
                    waiting.pop();
                }
            }
        }
        slot(node.id)?.get()
    }

    fn trace_node(&self, node: &Node, session: &Session) -> Traced {
        let has_sql = matches!(node.kind, NodeKind::Model | NodeKind::Snapshot);
        let shape = has_sql.then(|| match self.compile(node, session) {
            Ok(sql) => tidemark_lineage::trace(&sql, &|parts| self.input(node, parts)),
            Err(error) => Shape::unknown(format!("{} does not compile: {}", node.label(), error.message)),
        });
        let selected = shape.iter().flat_map(Shape::columns).map(|column| column.name.clone()).collect_vec();
        // A snapshot's table has columns that its query lacks.
        if node.kind == NodeKind::Model && shape.as_ref().is_some_and(Shape::is_complete) {
            return Traced { shape, columns: selected, is_complete: true };
        }
        let mut known = self.stored_columns(node, session);
        if known.is_empty() && node.kind == NodeKind::Seed {
            known = crate::seed::column_names(node).unwrap_or_default();
        }
        if !known.is_empty() && selected.iter().all(|name| known.contains(name)) {
            return Traced { shape, columns: known, is_complete: true };
        }
        let documented = node.columns.iter().map(|column| column_name(column).as_str().to_owned());
        Traced {
            shape,
            columns: selected.into_iter().chain(known).chain(documented).unique().collect(),
            is_complete: false,
        }
    }

    /// The SQL of a first build, which names ephemeral models instead of holding them.
    fn compile(&self, node: &Node, session: &Session) -> Result<String> {
        let mut runtime = runtime(
            &self.engine.job(node).run,
            session,
            Some(node),
            &Rendering { full_refresh: true, batch: None },
        );
        runtime.references = Some(Arc::new(|input| {
            let query = input.is_ephemeral().then(|| format!("select * from {}", input.relation));
            Ok(Reference { query, ..Reference::default() })
        }));
        let database = runtime.database.take();
        let compiled = self.project().compile(node, &runtime).or_else(|error| {
            if !self.is_database_up(session) {
                return Err(error);
            }
            runtime.database = database;
            session.rehearse(Isolation::ReadOnly, || self.project().compile(node, &runtime))
        });
        Ok(compiled?.sql)
    }

    fn is_database_up(&self, session: &Session) -> bool {
        let is_up = !self.is_database_down.load(Ordering::Relaxed) && session.server_version().is_ok();
        self.is_database_down.store(!is_up, Ordering::Relaxed);
        is_up
    }

    fn stored_columns(&self, node: &Node, session: &Session) -> Vec<String> {
        if !node.has_relation() || !self.is_database_up(session) {
            return Vec::new();
        }
        let columns = session.columns(&relation_of(node)).unwrap_or_default();
        columns.iter().map(|column| column.name.as_str().to_owned()).collect()
    }

    fn input(&self, reader: &Node, parts: &[String]) -> Input {
        let node = input_named(self.project(), reader, parts);
        match node.and_then(|node| Some((node, self.traced.get(node.id.0)?.get()?))) {
            Some((node, traced)) => Input {
                relation: node.unique_id.clone(),
                columns: traced.columns.clone(),
                complete: traced.is_complete,
            },
            None => Input { relation: parts.join("."), columns: Vec::new(), complete: false },
        }
    }
}

fn has_columns(node: &Node) -> bool {
    node.kind.is_refable() || node.kind == NodeKind::Source
}

/// The parent of `reader`, or of an ephemeral model that it reads, whose relation is called `parts`.
pub(crate) fn input_named<'a>(project: &'a Project, reader: &Node, parts: &[String]) -> Option<&'a Node> {
    let [.., schema, name] = parts else { return None };
    let (mut waiting, mut seen) = (reader.depends_on.clone(), HashSet::new());
    while let Some(id) = waiting.pop() {
        let node = project.node(id);
        if has_columns(node)
            && node.relation.catalog_name() == *name
            && node.relation.catalog_schema() == *schema
        {
            return Some(node);
        }
        if node.is_ephemeral() && seen.insert(id) {
            waiting.extend(&node.depends_on);
        }
    }
    None
}
