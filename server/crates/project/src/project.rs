//! A loaded project.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};

use crate::{
    DocBlock, Graph, Group, LoadOptions, Macro, Node, NodeId, NodeKind, Package, RunPhase, Settings, Target,
};

/// Immutable, cheap to clone and shared by threads.
#[derive(Clone)]
pub struct Project(Arc<Contents>);

struct Contents {
    options: LoadOptions,
    settings: Settings,
    target: Target,
    packages: Vec<Package>,
    nodes: Vec<Node>,
    disabled: Vec<Node>,
    by_unique_id: HashMap<String, NodeId>,
    graph: Graph,
    macros: Vec<Macro>,
    docs: Vec<DocBlock>,
    groups: Vec<Group>,
    warnings: Vec<Diagnostic>,
}

impl Project {
    /// Reads and checks the whole project, and reports every mistake it finds.
    pub fn load(_options: &LoadOptions) -> Result<Self, Vec<Diagnostic>> {
        Err(vec![Diagnostic::new("projects cannot be read yet")])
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
        self.0.by_unique_id.get(unique_id).map(|id| self.node(*id))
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

    /// The operations of a phase in the order they run: packages by name, then the root project.
    pub fn hooks(&self, phase: RunPhase) -> Vec<&Node> {
        let is_in_phase = |node: &&Node| node.operation().is_some_and(|hook| hook.phase == phase);
        let mut hooks: Vec<&Node> = self.nodes().iter().filter(is_in_phase).collect();
        hooks.sort_by_key(|node| {
            (&*node.package == self.name(), &node.package, node.operation().map(|hook| hook.index))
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
}
