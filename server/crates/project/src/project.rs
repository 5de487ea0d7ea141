//! A loaded project.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Library, Value, value};

use crate::context::Globals;
use crate::lookup::{Lookup, Names, Wanted};
use crate::select::Selectors;
use crate::threads::in_pool;
use crate::{
    DocBlock, Graph, Group, LoadOptions, Macro, Node, NodeId, NodeKind, Package, RunPhase, Settings, Target,
};

/// Immutable, cheap to clone and shared by threads.
#[derive(Clone)]
pub struct Project(Arc<Contents>);

pub(crate) struct Contents {
    pub options: LoadOptions,
    pub settings: Settings,
    pub target: Target,
    pub packages: Vec<Package>,
    pub globals: Arc<Globals>,
    pub library: Library,
    pub nodes: Vec<Node>,
    pub disabled: Vec<Node>,
    pub names: Names,
    pub graph: Graph,
    pub macros: Vec<Macro>,
    pub docs: Vec<DocBlock>,
    pub groups: Vec<Group>,
    pub selectors: Selectors,
    pub warnings: Vec<Diagnostic>,
    pub by_unique_id: OnceLock<HashMap<String, NodeId>>,
    pub graph_value: OnceLock<Value>,
}

impl Project {
    /// Reads and checks the whole project, and reports every mistake it finds.
    pub fn load(options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        in_pool(|| crate::parse::project(options)).map(|contents| Self(Arc::new(contents)))
    }

    pub fn name(&self) -> &str {
        &self.0.settings.package.name
    }

    /// The absolute path of the folder that holds `dbt_project.yml`.
    pub fn root(&self) -> &Path {
        &self.0.settings.package.root
    }

    pub fn options(&self) -> &LoadOptions {
        &self.0.options
    }

    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub fn target(&self) -> &Target {
        &self.0.target
    }

    /// The root project, then the installed packages.
    pub fn packages(&self) -> &[Package] {
        &self.0.packages
    }

    /// What parsing found odd; see [`crate::WarningPolicy`].
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// Every enabled node, sources and exposures included, in the order of their ids.
    pub fn nodes(&self) -> &[Node] {
        &self.0.nodes
    }

    pub fn nodes_of(&self, kind: NodeKind) -> impl Iterator<Item = &Node> {
        self.nodes().iter().filter(move |node| node.kind == kind)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.0.nodes[id.0]
    }

    pub fn by_unique_id(&self, unique_id: &str) -> Option<&Node> {
        let index = || self.nodes().iter().map(|node| (node.unique_id.clone(), node.id)).collect();
        self.0.by_unique_id.get_or_init(index).get(unique_id).map(|id| self.node(*id))
    }

    /// The node that a person means by `name`: a unique id, a [`Node::label`], or `package.label`.
    ///
    /// The root project and the latest version are preferred. The error suggests a near name.
    pub fn find(&self, kind: NodeKind, name: &str) -> Result<&Node> {
        let is_latest = |node: &Node| node.model().is_none_or(|model| model.version == model.latest_version);
        let is_named = |node: &&Node| {
            let local = name.strip_prefix(&*node.package).and_then(|rest| rest.strip_prefix('.'));
            let answers_to = |name: &str| node.label() == name || (node.name == name && is_latest(node));
            node.unique_id == name || answers_to(name) || local.is_some_and(answers_to)
        };
        let best = self.nodes_of(kind).filter(is_named).min_by_key(|node| &*node.package != self.name());
        best.ok_or_else(|| {
            if self.disabled().iter().any(|node| node.kind == kind && is_named(&node)) {
                return Diagnostic::new(format!("the {kind} `{name}` is disabled"));
            }
            let labels: Vec<String> = self.nodes_of(kind).map(Node::label).collect();
            Diagnostic::new(format!("the project has no {kind} named `{name}`"))
                .suggest(name, labels.iter().map(String::as_str))
        })
    }

    /// Their ids and `depends_on` mean nothing.
    pub fn disabled(&self) -> &[Node] {
        &self.0.disabled
    }

    pub fn graph(&self) -> &Graph {
        &self.0.graph
    }

    /// The data tests and unit tests that depend on a node.
    pub fn tests_of(&self, id: NodeId) -> impl Iterator<Item = &Node> {
        self.graph().children(id).map(|child| self.node(child)).filter(|child| child.kind.is_test())
    }

    /// The operations of a phase in the order they run: the root project, then packages by name.
    pub fn hooks(&self, phase: RunPhase) -> Vec<&Node> {
        let is_in_phase = |node: &&Node| node.operation().is_some_and(|hook| hook.phase == phase);
        let mut hooks: Vec<&Node> = self.nodes().iter().filter(is_in_phase).collect();
        hooks.sort_by_key(|node| {
            (&*node.package != self.name(), &node.package, node.operation().map(|hook| hook.index))
        });
        hooks
    }

    pub fn macros(&self) -> &[Macro] {
        &self.0.macros
    }

    pub fn docs(&self) -> &[DocBlock] {
        &self.0.docs
    }

    pub fn groups(&self) -> &[Group] {
        &self.0.groups
    }

    /// Every package's macros, ready to be called through [`Self::renderer`].
    pub fn library(&self) -> &Library {
        &self.0.library
    }

    pub(crate) fn globals(&self) -> &Arc<Globals> {
        &self.0.globals
    }

    pub(crate) fn selectors(&self) -> &Selectors {
        &self.0.selectors
    }

    pub(crate) fn resolve(&self, wanted: Wanted, from_package: &str) -> Result<&Node> {
        let Contents { names, nodes, disabled, settings, .. } = &*self.0;
        let lookup = Lookup { names, nodes, disabled, settings };
        let position =
            lookup.find(wanted, from_package).map_err(|miss| lookup.explain(wanted, &miss, None))?;
        Ok(self.node(NodeId(position)))
    }

    /// What Jinja sees as `graph`. It is large, so it is built when first asked for.
    pub(crate) fn graph_value(&self) -> Value {
        self.0.graph_value.get_or_init(|| value::from_json(&self.graph_json())).clone()
    }
}
