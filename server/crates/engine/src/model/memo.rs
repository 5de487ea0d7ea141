//! What one run finds out once and every node then uses.

use std::collections::HashSet;
use std::sync::OnceLock;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::run::Level;
use tidemark_store::Store;
use tidemark_store::relations::Deployment;
use tidemark_warehouse::Relation;

use crate::{Job, relation_of};

#[derive(Default)]
pub(crate) struct Memo {
    has_store: OnceLock<bool>,
    relations: OnceLock<HashSet<Relation>>,
    snapshots: OnceLock<Vec<Relation>>,
    pub(super) own_macros: OnceLock<super::overrides::OwnMacros>,
}

impl Job<'_> {
    /// The store, on this job's session. `None` when the role may not use it; the work goes on without.
    pub fn store(&self) -> Option<Store> {
        let has_store = self.run.memo().has_store.get_or_init(|| {
            let opened = Store::open(&self.session);
            opened.inspect_err(|error| self.log(Level::Debug, &error.to_string())).is_ok()
        });
        has_store.then(|| Store::opened_before(&self.session))
    }

    /// Notes in the store that the node's relation is Tidemark's work.
    pub(crate) fn note_built(&self) -> Option<Store> {
        let store = self.store()?;
        let is_snapshot = self.node.kind == NodeKind::Snapshot;
        store.note_built(deployment(self.project()), &self.relation(), &self.node.unique_id, is_snapshot);
        Some(store)
    }

    /// Refuses to let another kind of node replace a snapshot's table, whose history cannot be rebuilt.
    pub(crate) fn spare_snapshot(&self) -> Result<()> {
        let listed = || self.store().and_then(|store| store.snapshot_tables().ok()).unwrap_or_default();
        let target = self.relation();
        if self.node.kind == NodeKind::Snapshot
            || !self.run.memo().snapshots.get_or_init(listed).contains(&target)
        {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "{} holds a snapshot's history, which this {} would replace",
            target.label(),
            self.node.kind
        ))
        .hint("give the node another name, or rename or drop that table yourself"))
    }

    /// Whether this project builds `relation`, or did once.
    pub(super) fn project_builds(&self, relation: &Relation) -> bool {
        let project = self.project();
        let relations = self.run.memo().relations.get_or_init(|| {
            let is_built =
                |node: &&Node| node.kind == NodeKind::Test || (node.kind.is_refable() && node.has_relation());
            project.nodes().iter().filter(is_built).map(relation_of).collect()
        });
        relations.contains(relation)
            || self
                .store()
                .and_then(|store| store.built(relation).ok()?)
                .is_some_and(|b| b.project == project.name())
    }
}

pub(crate) fn deployment(project: &Project) -> Deployment<'_> {
    let target = project.target();
    Deployment { project: project.name(), target_name: &target.name, target_schema: &target.schema }
}
