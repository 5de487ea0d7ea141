//! The DAG of enabled nodes.

use std::collections::BTreeSet;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Node, NodeId};

/// Edges run from a parent to the nodes that depend on it. Tests and exposures are nodes too.
#[derive(Debug, Default)]
pub struct Graph {
    edges: DiGraph<(), (), usize>,
    order: Vec<NodeId>,
}

impl Graph {
    /// Fails with the nodes of each cycle, every one depending on the next.
    pub(crate) fn new(nodes: &[Node]) -> Result<Self, Vec<Vec<NodeId>>> {
        let mut edges = DiGraph::with_capacity(nodes.len(), nodes.len());
        for _ in nodes {
            edges.add_node(());
        }
        // petgraph lists a node's newest edge first, so this leaves children in the order of their ids.
        for node in nodes.iter().rev() {
            for parent in node.depends_on.iter().rev() {
                edges.add_edge(NodeIndex::new(parent.0), NodeIndex::new(node.id.0), ());
            }
        }
        let mut graph = Self { edges, order: Vec::new() };
        let sorted = petgraph::algo::toposort(&graph.edges, None).map_err(|_| graph.cycles())?;
        graph.order = sorted.into_iter().map(|index| NodeId(index.index())).collect();
        Ok(graph)
    }

    fn cycles(&self) -> Vec<Vec<NodeId>> {
        let components = petgraph::algo::kosaraju_scc(&self.edges).into_iter();
        components
            .filter_map(|members| self.cycle_in(&members.iter().map(|m| NodeId(m.index())).collect()))
            .collect()
    }

    fn cycle_in(&self, component: &BTreeSet<NodeId>) -> Option<Vec<NodeId>> {
        let mut path = indexmap::IndexSet::from([*component.first()?]);
        loop {
            let parent = self.parents(*path.last()?).find(|parent| component.contains(parent))?;
            if let (start, false) = path.insert_full(parent) {
                return Some(path.into_iter().skip(start).collect());
            }
        }
    }

    /// Every node, parents before children.
    pub fn order(&self) -> &[NodeId] {
        &self.order
    }

    pub fn parents(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.neighbours(id, Direction::Incoming)
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.neighbours(id, Direction::Outgoing)
    }

    fn neighbours(&self, id: NodeId, direction: Direction) -> impl Iterator<Item = NodeId> + '_ {
        self.edges.neighbors_directed(NodeIndex::new(id.0), direction).map(|index| NodeId(index.index()))
    }

    /// What `start` depends on, up to `depth` steps away. It holds one of `start` only if another leads to it.
    pub fn ancestors(
        &self,
        start: impl IntoIterator<Item = NodeId>,
        depth: Option<usize>,
    ) -> BTreeSet<NodeId> {
        self.reach(start.into_iter().collect(), Direction::Incoming, depth)
    }

    /// What depends on `start`, up to `depth` steps away.
    pub fn descendants(
        &self,
        start: impl IntoIterator<Item = NodeId>,
        depth: Option<usize>,
    ) -> BTreeSet<NodeId> {
        self.reach(start.into_iter().collect(), Direction::Outgoing, depth)
    }

    fn reach(
        &self,
        mut frontier: Vec<NodeId>,
        direction: Direction,
        depth: Option<usize>,
    ) -> BTreeSet<NodeId> {
        let mut reached = BTreeSet::new();
        for _ in 0..depth.unwrap_or(usize::MAX) {
            let next = frontier.iter().flat_map(|id| self.neighbours(*id, direction));
            frontier = next.filter(|id| reached.insert(*id)).collect();
            if frontier.is_empty() {
                break;
            }
        }
        reached
    }
}
