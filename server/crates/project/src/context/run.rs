//! The context in which a node is compiled.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Call, Context, Mode, Relation, Renderer, Scope, Value, value};

use super::config::Reader;
use super::{Stage, arguments, model_value, node_name};
use crate::lookup::Wanted;
use crate::{Batch, Compiled, Node, NodeId, NodeKind, Project, Reference, Runtime};

pub(crate) struct RunContext {
    pub project: Project,
    pub node: Option<NodeId>,
    pub package: Arc<str>,
    pub runtime: Runtime,
    /// Whether a `ref` that parsing did not see is a mistake.
    pub checks_parents: bool,
    /// The nodes that were read as CTEs, each with the query that stands in for it, if any.
    pub ctes: Mutex<IndexMap<NodeId, Option<String>>>,
}

struct Shared(Arc<RunContext>);

impl RunContext {
    pub fn new(project: &Project, node: Option<&Node>, runtime: &Runtime) -> Self {
        Self {
            project: project.clone(),
            node: node.map(|node| node.id),
            package: node.map_or(&project.settings().package.name, |node| &node.package).clone(),
            runtime: runtime.clone(),
            checks_parents: false,
            ctes: Mutex::default(),
        }
    }

    pub fn renderer(self: &Arc<Self>) -> Renderer {
        let overrides = self.runtime.overrides.iter();
        let macros = overrides.clone().flat_map(|overrides| &overrides.macros);
        let env_vars = overrides.flat_map(|overrides| &overrides.env_vars);
        self.project.library().renderer(Scope {
            database: self.runtime.database.clone(),
            overrides: macros.map(|(name, result)| (name.clone(), value::from_json(result))).collect(),
            env_vars: env_vars.map(|(name, text)| (name.clone(), crate::python::str(text))).collect(),
            ..self.project.globals().scope(&self.package, Mode::Execute, Shared(self.clone()))
        })
    }

    fn node(&self) -> Option<&Node> {
        self.node.map(|id| self.project.node(id))
    }

    fn find(&self, wanted: Wanted) -> Result<&Node> {
        self.project.resolve(wanted, &self.package)
    }

    fn relation(&self, wanted: Wanted) -> Result<Value> {
        let target = self.find(wanted)?;
        let is_unforeseen = |node: &Node| !node.depends_on.contains(&target.id);
        if self.checks_parents && target.kind.is_refable() && self.node().is_some_and(is_unforeseen) {
            return Err(Diagnostic::new(format!("{wanted} was not reached while the project was parsed"))
                .note("so nothing makes sure that it is built first")
                .hint(format!("add this line at the top of the file: -- depends_on: {{{{ {wanted} }}}}")));
        }
        Ok(self.print(target, self.reference(target)?))
    }

    fn reference(&self, target: &Node) -> Result<Reference> {
        self.runtime.references.as_ref().map_or_else(|| Ok(Reference::default()), |decide| decide(target))
    }

    fn print(&self, target: &Node, reference: Reference) -> Value {
        let mut relation = if reference.query.is_some() || target.is_ephemeral() {
            self.ctes.lock().insert(target.id, reference.query);
            Relation::ephemeral(&target.cte_suffix())
        } else {
            reference.relation.as_ref().unwrap_or(&target.relation).to_relation()
        };
        relation.limit = reference.limit;
        relation.filter = reference.filter;
        value::object(relation)
    }

    /// In a unit test, a model's own table may be a fixture.
    fn this_as_fixture(&self) -> Option<Value> {
        let node = self.node().filter(|_| self.runtime.overrides.is_some())?;
        let reference = self.reference(node).ok().filter(|reference| reference.query.is_some())?;
        Some(self.print(node, reference))
    }

    fn model(&self) -> Value {
        let package = &self.package;
        let stand_in = || json!({"name": "", "package_name": package, "resource_type": NodeKind::Operation});
        let sql = self.runtime.names.get("compiled_code").and_then(Value::as_str);
        let compiled = sql.map(|sql| Compiled { sql: sql.into(), ctes: Vec::new() });
        let model = model_value(
            self.node().map_or_else(stand_in, |node| self.project.node_json(node, compiled.as_ref())),
        );
        let Some(Batch { id, start, end }) = &self.runtime.batch else { return model };
        let batch = value::dict([
            ("id", Value::from(id.as_str())),
            ("event_time_start", value::timestamp(*start)),
            ("event_time_end", value::timestamp(*end)),
        ]);
        let keys = model.try_iter().into_iter().flatten();
        let fields = keys.map(|key| (key.clone(), model.get_item(&key).unwrap_or_default()));
        value::dict(fields.chain([(Value::from("batch"), batch)]))
    }

    fn without_node(&self, name: &str) -> Option<Value> {
        match name {
            "database" => Some(Value::from(self.project.target().database.as_str())),
            "schema" => Some(Value::from(self.project.target().schema.as_str())),
            _ => None,
        }
    }
}

impl Shared {
    fn function(&self, name: &'static str, body: fn(&RunContext, &Call) -> Result<Value>) -> Value {
        let context = self.0.clone();
        value::function(name, move |call: &Call| body(&context, call))
    }
}

impl Context for Shared {
    fn get(&self, name: &str) -> Option<Value> {
        let context = &*self.0;
        let RunContext { project, runtime, .. } = context;
        if let Some(given) = runtime.names.get(name) {
            return Some(given.clone());
        }
        Some(match name {
            "ref" => {
                let find = self.function("ref", |context, call| {
                    context.relation(Wanted::Ref(&arguments::reference(call)?))
                });
                project.globals().ref_object(find, runtime)
            }
            "source" => self.function("source", |context, call| {
                context.relation(Wanted::Source(&arguments::source(call)?))
            }),
            "function" => self.function("function", |context, call| {
                let function = context.find(Wanted::Function(&arguments::names(call, "function")?))?;
                let deferred = context.reference(function)?.relation;
                Ok(value::object(deferred.as_ref().unwrap_or(&function.relation).to_relation()))
            }),
            "metric" => self.function("metric", |context, call| {
                let metric = context.find(Wanted::Metric(&arguments::names(call, "metric")?))?;
                Ok(value::from_json(&context.project.node_json(metric, None)))
            }),
            "config" => value::object(Reader(context.node().map(|node| node.config.clone()))),
            "model" => context.model(),
            "graph" => project.graph_value(),
            "selected_resources" => value::list(runtime.selected.iter().map(|id| Value::from(id.as_str()))),
            _ => {
                let fixture = if name == "this" { context.this_as_fixture() } else { None };
                let own = || {
                    context.node().map_or_else(|| context.without_node(name), |node| node_name(name, node))
                };
                let global = || project.globals().get(name, &context.package, runtime, Stage::Run);
                return fixture.or_else(own).or_else(global);
            }
        })
    }
}
