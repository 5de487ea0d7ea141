//! Follows a column from model to model.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use tidemark_lineage::{Derivation, Source};
use tidemark_project::{Node, NodeKind};
use tidemark_report::columns::{ColumnTrace, InheritedDescription, Making, Step};

use super::ColumnLineage;

impl ColumnLineage {
    /// Where a column comes from and what it feeds, in at most `limit` steps each.
    pub fn trace(&self, node: &Node, column: &str, limit: usize) -> ColumnTrace {
        ColumnTrace::follow(
            self.start(node, column),
            limit,
            |step| self.feeding(step),
            |step| self.fed_by(step),
        )
    }

    /// The step that a column's trace starts from.
    pub fn start(&self, node: &Node, column: &str) -> Step {
        self.step(&Source { relation: node.unique_id.clone(), column: column.to_owned() })
    }

    /// For each column of `node` without a description, that of the column it is an unchanged copy of.
    pub fn inherited_descriptions(&self, node: &Node) -> BTreeMap<String, InheritedDescription> {
        let undescribed = self.columns(node).iter().filter(|name| own_description(node, name).is_none());
        undescribed.filter_map(|name| Some((name.clone(), self.inherited_description(node, name)?))).collect()
    }

    /// Copies of several columns, as in a union, inherit only what all that are described agree on.
    fn inherited_description(&self, node: &Node, column: &str) -> Option<InheritedDescription> {
        let mut waiting = vec![(node, column.to_owned())];
        let (mut seen, mut found) = (HashSet::new(), None::<InheritedDescription>);
        while let Some((node, column)) = waiting.pop() {
            if let Some(description) = own_description(node, &column) {
                if found.as_ref().is_some_and(|found| found.description != description) {
                    return None;
                }
                let (unique_id, description) = (node.unique_id.clone(), description.to_owned());
                found.get_or_insert(InheritedDescription {
                    description,
                    unique_id,
                    node: node.label(),
                    column,
                });
            } else if let Some(copy) =
                self.derivation(node, &column).filter(|derivation| derivation.unchanged)
            {
                let sources = copy
                    .sources
                    .into_iter()
                    .filter(|source| seen.insert((source.relation.clone(), source.column.clone())));
                waiting.extend(sources.filter_map(|source| {
                    Some((self.project().by_unique_id(&source.relation)?, source.column))
                }));
            }
        }
        found
    }

    /// `None` for a node without SQL.
    fn derivation(&self, node: &Node, column: &str) -> Option<Derivation> {
        let shape = self.traced(node)?.shape.as_ref()?;
        if node.kind == NodeKind::Snapshot && is_bookkeeping(node, column) {
            return Some(Derivation::default());
        }
        let unknown = Some(format!("the SQL of {} does not select it", node.label()));
        Some(shape.derive(column).unwrap_or(Derivation { unknown, ..Derivation::default() }))
    }

    fn step(&self, at: &Source) -> Step {
        let node = self.project().by_unique_id(&at.relation);
        let derivation = node.and_then(|node| self.derivation(node, &at.column));
        let making = match &derivation {
            None => Making::Origin,
            Some(made) if made.sources.is_empty() && made.unknown.is_some() => Making::Unknown,
            Some(made) if made.sources.is_empty() => Making::Generated,
            Some(made) if !made.unchanged => Making::Computed,
            Some(made) if made.sources.iter().all(|source| source.column == at.column) => Making::Unchanged,
            Some(_) => Making::Renamed,
        };
        Step {
            depth: 0,
            unique_id: node.map(|node| node.unique_id.clone()),
            node: node.map_or_else(|| at.relation.clone(), Node::label),
            column: Some(at.column.clone()),
            making,
            unknown: derivation.and_then(|made| made.unknown),
            repeated: false,
        }
    }

    fn column_of<'a>(&self, step: &'a Step) -> Option<(&Node, &'a str)> {
        Some((self.project().by_unique_id(step.unique_id.as_ref()?)?, step.column.as_ref()?))
    }

    pub fn feeding(&self, step: &Step) -> Vec<Step> {
        let derivation = self.column_of(step).and_then(|(node, column)| self.derivation(node, column));
        derivation.unwrap_or_default().sources.iter().map(|source| self.step(source)).collect()
    }

    pub fn fed_by(&self, step: &Step) -> Vec<Step> {
        let Some((node, column)) = self.column_of(step) else { return Vec::new() };
        let read = Source { relation: node.unique_id.clone(), column: column.to_owned() };
        let children = self.project().graph().children(node.id).map(|id| self.project().node(id));
        let readers = children.filter(|child| matches!(child.kind, NodeKind::Model | NodeKind::Snapshot));
        readers
            .sorted_by_key(|child| &child.unique_id)
            .flat_map(|child| self.readings(child, &read))
            .collect()
    }

    /// The columns of `reader` that are made from `read`, and a last step if others may be.
    fn readings(&self, reader: &Node, read: &Source) -> Vec<Step> {
        let Some(shape) = self.traced(reader).and_then(|traced| traced.shape.as_ref()) else {
            return Vec::new();
        };
        let handed_on = shape.hands_on(&read.relation).then_some(&read.column);
        let (mut steps, mut unknown) = (Vec::new(), shape.blind_spot().map(str::to_owned));
        for name in self.columns(reader).iter().chain(handed_on).unique() {
            let Some(derivation) = shape.derive(name) else { continue };
            if derivation.sources.contains(read) {
                steps.push(self.step(&Source { relation: reader.unique_id.clone(), column: name.clone() }));
            } else {
                unknown = unknown.or(derivation.unknown);
            }
        }
        steps.extend(unknown.map(|reason| Step {
            depth: 0,
            unique_id: Some(reader.unique_id.clone()),
            node: reader.label(),
            column: None,
            making: Making::Unknown,
            unknown: Some(reason),
            repeated: false,
        }));
        steps
    }
}

fn own_description<'a>(node: &'a Node, column: &str) -> Option<&'a str> {
    node.column(column).map(|column| column.description.trim()).filter(|description| !description.is_empty())
}

/// Whether a snapshot writes the column itself.
fn is_bookkeeping(snapshot: &Node, column: &str) -> bool {
    let renamed = snapshot.config.map("snapshot_meta_column_names");
    let names = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to", "dbt_is_deleted"];
    names.into_iter().any(|name| {
        renamed.get(name).and_then(|name| name.as_str()).unwrap_or(name).eq_ignore_ascii_case(column)
    })
}
