//! Turns the names that nodes mention into edges.

use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use tidemark_diagnostic::{Diagnostic, Place};
use tidemark_template::Source;

use super::Parser;
use super::inventory::Inventory;
use crate::lookup::{Lookup, Miss, Names, Wanted};
use crate::{Constraint, Details, Graph, Node, NodeId, NodeKind, RelationName};

impl Parser {
    /// Numbers the nodes and finds their parents. A test whose parent is missing or disabled is disabled.
    pub(super) fn link(
        &self,
        nodes: &mut Vec<Node>,
        disabled: &mut Vec<Node>,
        inventory: &Inventory,
    ) -> Names {
        // Only tests are disabled below, and nothing depends on a test, so the others keep these positions.
        let mut tests: Vec<Node> = nodes.extract_if(.., |node| node.kind == NodeKind::Test).collect();
        super::semantic::mention_measures(nodes, &self.problems);
        let names = Names::new(nodes, disabled);
        let lookup = Lookup { names: &names, nodes, disabled, settings: &self.settings };

        let is_sure = !inventory.is_incomplete;
        let links: Vec<_> = nodes.par_iter().map(|node| self.links(node, lookup, is_sure)).collect();
        let by_id: HashMap<&str, usize> =
            nodes.iter().zip(0..).map(|(node, id)| (&*node.unique_id, id)).collect();
        tests.par_iter_mut().for_each(|test| {
            match self.parents(test, lookup, is_sure) {
                Some(parents) => test.depends_on = parents,
                None => test.config = test.config.with("enabled", false.into()),
            }
            if let Details::GenericTest(generic) = &mut test.details {
                generic.attached_to = by_id.get(generic.attached_id.as_str()).copied().map(NodeId);
            }
        });
        let unit_tests =
            inventory.properties.par_iter().flat_map_iter(|file| self.unit_tests(file, lookup, inventory));
        tests.par_extend(unit_tests);

        for (node, (parents, targets)) in nodes.iter_mut().zip(links) {
            node.depends_on.extend(parents);
            for (constraint, target) in foreign_keys_mut(node).zip(targets) {
                constraint.to_relation = target;
            }
        }
        disabled.extend(tests.extract_if(.., |test| !test.config.enabled()));
        nodes.append(&mut tests);
        for (position, node) in nodes.iter_mut().enumerate() {
            node.id = NodeId(position);
        }
        super::semantic::fill_in_relations(nodes);
        names
    }

    /// A node's parents, and what each of its foreign keys points to.
    fn links(&self, node: &Node, lookup: Lookup, is_sure: bool) -> (Vec<NodeId>, Vec<Option<RelationName>>) {
        let target = |constraint: &Constraint| {
            let expression = super::without_braces(constraint.to.as_deref()?);
            let source = Source::new(&node.file.shown_path, format!("{{{{ {expression} }}}}"));
            // A mistake in it was reported at its line in the properties file.
            let mentions =
                self.record(node, |renderer| renderer.render_source(&source).map(drop).or(Ok(()))).mentions;
            let position = lookup.find(mentions.wanted().next()?, &node.package).ok()?;
            Some(lookup.nodes[position].relation.clone())
        };
        let constraints =
            node.columns.iter().flat_map(|column| &column.constraints).chain(node.constraints());
        let targets = constraints.filter(|constraint| constraint.to.is_some()).map(target).collect();
        (self.parents(node, lookup, is_sure).unwrap_or_default(), targets)
    }

    /// `None` if any is missing. Unless `is_sure`, a missing source may be in a file that could not be read.
    fn parents(&self, node: &Node, lookup: Lookup, is_sure: bool) -> Option<Vec<NodeId>> {
        let find = |wanted: Wanted| match lookup.find(wanted, &node.package) {
            Ok(position) => {
                self.check_access(node, &lookup.nodes[position], wanted);
                Some(NodeId(position))
            }
            Err(Miss::Disabled(_)) if node.kind == NodeKind::Test => None,
            Err(Miss::Absent) if !is_sure && matches!(wanted, Wanted::Source(_)) => None,
            Err(miss) => {
                let problem = lookup.explain(wanted, &miss, Some(node)).at(place_of(node, wanted.name()));
                if node.kind == NodeKind::Test && matches!(miss, Miss::Absent) {
                    self.problems.warn("NodeNotFoundOrDisabled", problem.note("the test will not run"));
                } else {
                    self.problems.error(problem);
                }
                None
            }
        };
        let mut parents = Vec::new();
        let mut is_complete = true;
        for found in node.mentions.wanted().map(find) {
            is_complete &= found.is_some();
            parents.extend(found.filter(|parent| !parents.contains(parent)));
        }
        is_complete.then_some(parents)
    }

    fn check_access(&self, node: &Node, parent: &Node, wanted: Wanted) {
        if parent.kind != NodeKind::Model {
            return;
        }
        let is_fenced = || node.package != parent.package && self.packages.of(parent).restricts_access;
        let (reach, hint) = match parent.config.access() {
            "private" if node.group.is_none() || node.group != parent.group || is_fenced() => (
                format!("private to the group `{}`", parent.group.as_deref().unwrap_or_default()),
                "move this into that group, or set `access: protected` on the model",
            ),
            "protected" if is_fenced() => (
                format!("protected in the package `{}`", parent.package),
                "set `access: public` on the model",
            ),
            _ => return,
        };
        let message = format!("the {} `{}` depends on {wanted}, which is {reach}", node.kind, node.label());
        self.problems.error(Diagnostic::new(message).at(place_of(node, wanted.name())).hint(hint));
    }

    pub(super) fn graph(&self, nodes: &[Node]) -> Graph {
        Graph::new(nodes).unwrap_or_else(|cycles| {
            for cycle in cycles {
                let members = || cycle.iter().cycle().take(cycle.len() + 1).map(|id| &nodes[id.0]);
                let Some((first, second)) = members().next_tuple() else { continue };
                let path = members().map(Node::label).join(" → ");
                let error = Diagnostic::new(format!("these depend on each other in a cycle: {path}"));
                let hint = if cycle.len() == 1 {
                    "use {{ this }} to read a model's own table"
                } else {
                    "remove one of the refs"
                };
                self.problems.error(error.at(place_of(first, &second.name)).hint(hint));
            }
            Graph::default()
        })
    }
}

fn foreign_keys_mut(node: &mut Node) -> impl Iterator<Item = &mut Constraint> {
    let on_model =
        if let Details::Model(model) = &mut node.details { &mut model.constraints[..] } else { &mut [] };
    let on_columns = node.columns.iter_mut().flat_map(|column| &mut column.constraints);
    on_columns.chain(on_model).filter(|constraint| constraint.to.is_some())
}

/// Where `node` names a parent: in its own file, or else in its properties.
fn place_of(node: &Node, name: &str) -> Place {
    let in_patch = || node.patch.as_ref().and_then(|(file, line)| file.place_of_quoted(name, *line));
    node.file.place_of_quoted(name, node.line).or_else(in_patch).unwrap_or_else(|| node.place())
}
