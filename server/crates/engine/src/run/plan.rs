//! Which of the selected nodes wait for which.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use tidemark_project::{Node, NodeId, NodeKind, Project};
use tidemark_report::run::{Event, PlannedNode};

use super::Run;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Independent,
    Dependencies,
    /// Unit tests run before their model, and data tests before whatever reads all that they test.
    TestsFirst,
}

pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
}

pub struct Step<'a> {
    pub node: &'a Node,
    pub waits_for: Vec<usize>,
    pub unblocks: Vec<usize>,
    /// The length of the longest chain that waits for this step.
    pub height: usize,
}

impl<'a> Plan<'a> {
    pub fn new(run: &'a Run, order: Order, is_run: impl Fn(&Node) -> bool) -> Self {
        let step = |node| Step { node, waits_for: Vec::new(), unblocks: Vec::new(), height: 0 };
        let mut plan = Self { steps: run.selected().filter(|node| is_run(node)).map(step).collect() };
        if order != Order::Independent {
            plan.link(&run.engine().project, order == Order::TestsFirst);
            plan.measure();
        }
        plan
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> {
        self.steps.iter().map(|step| step.node)
    }

    pub fn event(&self) -> Event {
        let planned = |step: &Step<'_>| PlannedNode {
            unique_id: step.node.unique_id.clone(),
            name: step.node.label(),
            kind: step.node.kind.to_string(),
            waits_for: step.waits_for.clone(),
        };
        Event::Planned(self.steps.iter().map(planned).collect())
    }

    /// A node that is not run passes on what it would have waited for.
    fn link(&mut self, project: &Project, tests_first: bool) {
        let step_of: HashMap<NodeId, usize> =
            self.nodes().enumerate().map(|(at, node)| (node.id, at)).collect();
        let mut gates = if tests_first { self.gates(project) } else { HashMap::new() };
        let mut stands_for: Vec<Vec<usize>> = vec![Vec::new(); project.nodes().len()];
        for &id in project.graph().order() {
            let mut waits = gates.remove(&id).unwrap_or_default();
            waits.extend(project.graph().parents(id).flat_map(|parent| &stands_for[parent.0]));
            if tests_first && project.node(id).kind == NodeKind::UnitTest {
                continue;
            }
            waits.sort_unstable();
            waits.dedup();
            let unit_tests =
                project.tests_of(id).filter(|test| tests_first && test.kind == NodeKind::UnitTest);
            let unit_steps: Vec<usize> =
                unit_tests.filter_map(|test| step_of.get(&test.id).copied()).collect();
            for &unit in &unit_steps {
                self.steps[unit].waits_for.clone_from(&waits);
            }
            waits.extend(unit_steps);
            stands_for[id.0] = match step_of.get(&id) {
                Some(&at) => {
                    self.steps[at].waits_for = waits;
                    vec![at]
                }
                None => waits,
            };
        }
    }

    /// For each node, the data tests of which it is among the first to lie below every parent.
    fn gates(&self, project: &Project) -> HashMap<NodeId, Vec<usize>> {
        let graph = project.graph();
        let mut below: HashMap<NodeId, FixedBitSet> = HashMap::new();
        let mut gates: HashMap<NodeId, Vec<usize>> = HashMap::new();
        for (at, test) in self.nodes().enumerate().filter(|(_, node)| node.kind == NodeKind::Test) {
            let first: Vec<NodeId> = if let [only] = test.depends_on[..] {
                graph.children(only).collect()
            } else {
                let mut descendants = |parent: &NodeId| {
                    let find = || graph.descendants([*parent], None).into_iter().map(|id| id.0).collect();
                    below.entry(*parent).or_insert_with(find).clone()
                };
                let common =
                    test.depends_on.iter().map(&mut descendants).reduce(|a, b| &a & &b).unwrap_or_default();
                let is_first = |id: &NodeId| !graph.parents(*id).any(|parent| common.contains(parent.0));
                common.ones().map(NodeId).filter(is_first).collect()
            };
            for id in first.into_iter().filter(|id| !project.node(*id).kind.is_test()) {
                gates.entry(id).or_default().push(at);
            }
        }
        gates
    }

    fn measure(&mut self) {
        let edges =
            self.steps.iter().enumerate().flat_map(|(at, step)| step.waits_for.iter().map(move |w| (*w, at)));
        for (parent, child) in edges.collect_vec() {
            self.steps[parent].unblocks.push(child);
        }
        let mut open = self.steps.iter().map(|step| step.unblocks.len()).collect_vec();
        let mut measured = open.iter().positions(|count| *count == 0).collect_vec();
        while let Some(at) = measured.pop() {
            for parent in self.steps[at].waits_for.clone() {
                self.steps[parent].height = self.steps[parent].height.max(self.steps[at].height + 1);
                open[parent] -= 1;
                if open[parent] == 0 {
                    measured.push(parent);
                }
            }
        }
    }
}
