//! The graph as the page receives it, and the ways in which it is cut down.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::ui::Tone;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<GraphNode>,
    /// From a parent to its child, by position in `nodes`.
    pub edges: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphNode {
    /// The unique id, or the path of a folded folder.
    pub id: String,
    pub label: String,
    /// What selects this node alone.
    pub selector: String,
    /// dbt's resource type, or [`FOLDER`].
    pub kind: String,
    /// The line under the label: the materialization, or a folder's size.
    pub caption: String,
    pub folder: String,
    /// The first paragraph of the description.
    pub summary: String,
    pub health: Tone,
    pub hidden_parents: usize,
    pub hidden_children: usize,
}

pub const FOLDER: &str = "folder";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Upstream,
    Downstream,
}

impl Graph {
    pub fn position(&self, id: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.id == id)
    }

    /// Keeps the marked nodes, and counts the neighbours that each one loses.
    pub fn cut(&self, is_kept: &[bool]) -> Self {
        let mut cut = Self::default();
        let mut keep = |(node, is_kept): (&GraphNode, &bool)| {
            is_kept.then(|| {
                cut.nodes.push(node.clone());
                cut.nodes.len() - 1
            })
        };
        let moved: Vec<Option<usize>> = self.nodes.iter().zip(is_kept).map(&mut keep).collect();
        for &(parent, child) in &self.edges {
            match (moved[parent], moved[child]) {
                (Some(parent), Some(child)) => cut.edges.push((parent, child)),
                (Some(parent), None) => cut.nodes[parent].hidden_children += 1,
                (None, Some(child)) => cut.nodes[child].hidden_parents += 1,
                (None, None) => {}
            }
        }
        cut
    }

    /// Marks `start` and what lies up to `depth` steps from it.
    pub fn reach(&self, start: usize, direction: Direction, depth: usize) -> Vec<bool> {
        let mut next = vec![Vec::new(); self.nodes.len()];
        for &(parent, child) in &self.edges {
            match direction {
                Direction::Upstream => next[child].push(parent),
                Direction::Downstream => next[parent].push(child),
            }
        }
        let mut reached = vec![false; self.nodes.len()];
        reached[start] = true;
        let mut frontier = vec![start];
        for _ in 0..depth {
            let neighbours = frontier.iter().flat_map(|node| &next[*node]).copied();
            frontier = neighbours.filter(|node| !std::mem::replace(&mut reached[*node], true)).collect();
            if frontier.is_empty() {
                break;
            }
        }
        reached
    }

    /// A node with its parents and children; empty for one that is not in the graph.
    pub fn around(&self, id: &str) -> Self {
        // More could not be read in a node page's small frame. The rest are counted as hidden.
        const MOST_ON_A_SIDE: usize = 8;
        let mut is_kept = vec![false; self.nodes.len()];
        if let Some(node) = self.position(id) {
            is_kept[node] = true;
            let parents = self.edges.iter().filter(|(_, child)| *child == node).map(|(parent, _)| *parent);
            let children = self.edges.iter().filter(|(parent, _)| *parent == node).map(|(_, child)| *child);
            for neighbour in parents.take(MOST_ON_A_SIDE).chain(children.take(MOST_ON_A_SIDE)) {
                is_kept[neighbour] = true;
            }
        }
        self.cut(&is_kept)
    }

    /// Understands names with `+`, which is all that can be done without the project.
    pub fn select_by_name(&self, selector: &str) -> Self {
        let mut is_kept = vec![selector.trim().is_empty(); self.nodes.len()];
        let depth = |digits: &str| if digits.is_empty() { Some(usize::MAX) } else { digits.parse().ok() };
        for word in selector.split_whitespace() {
            let (up, word) =
                word.split_once('+').and_then(|(up, rest)| Some((depth(up)?, rest))).unwrap_or((0, word));
            let (down, name) = word
                .rsplit_once('+')
                .and_then(|(name, down)| Some((depth(down)?, name)))
                .unwrap_or((0, word));
            let is_named =
                |node: &GraphNode| [&node.selector, &node.label, &node.id].iter().any(|own| *own == name);
            for start in (0..self.nodes.len()).filter(|at| is_named(&self.nodes[*at])) {
                let sides = self.reach(start, Direction::Upstream, up).into_iter().zip(self.reach(
                    start,
                    Direction::Downstream,
                    down,
                ));
                for (kept, (above, below)) in is_kept.iter_mut().zip(sides) {
                    *kept |= above || below;
                }
            }
        }
        self.cut(&is_kept)
    }

    /// Turns each folder that holds several nodes, and is not among `open`, into one.
    pub fn fold(&self, open: &[String]) -> Self {
        let mut members: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (at, node) in self.nodes.iter().enumerate() {
            members.entry(&node.folder).or_default().push(at);
        }
        let (mut nodes, mut moved) = (Vec::new(), vec![0; self.nodes.len()]);
        for (folder, members) in members {
            let is_folded = members.len() > 1 && open.iter().all(|other| other != folder);
            for &member in &members {
                moved[member] = nodes.len();
                if !is_folded {
                    nodes.push(self.nodes[member].clone());
                }
            }
            if is_folded {
                nodes.push(self.folder_node(folder, &members));
            }
        }
        let edges = self.edges.iter().map(|(parent, child)| (moved[*parent], moved[*child]));
        Self {
            nodes,
            edges: edges
                .filter(|(parent, child)| parent != child)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        }
    }

    fn folder_node(&self, folder: &str, members: &[usize]) -> GraphNode {
        let has = |tone: &Tone| members.iter().any(|member| self.nodes[*member].health == *tone);
        GraphNode {
            id: folder.to_owned(),
            label: folder.to_owned(),
            selector: String::new(),
            kind: FOLDER.to_owned(),
            caption: format!("{} nodes", members.len()),
            folder: folder.to_owned(),
            summary: String::new(),
            health: [Tone::Bad, Tone::Warn, Tone::Unknown].into_iter().find(has).unwrap_or(Tone::Good),
            hidden_parents: 0,
            hidden_children: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// a > b > c > d, with a and b in one folder.
    fn chain() -> Graph {
        let node = |(name, folder): (&str, &str)| GraphNode {
            selector: name.into(),
            kind: "model".into(),
            folder: folder.into(),
            ..Graph::default().folder_node(name, &[])
        };
        let nodes = [("a", "staging"), ("b", "staging"), ("c", "marts"), ("d", "reports")].map(node).into();
        Graph { nodes, edges: vec![(0, 1), (1, 2), (2, 3)] }
    }

    fn labels(graph: &Graph) -> Vec<&str> {
        graph.nodes.iter().map(|node| node.label.as_str()).collect()
    }

    #[test]
    fn selects_by_name_and_counts_what_is_cut_off() {
        let selected = chain().select_by_name("1+c");
        assert_eq!(labels(&selected), ["b", "c"]);
        assert_eq!((selected.nodes[0].hidden_parents, selected.nodes[1].hidden_children), (1, 1));
        assert_eq!(labels(&chain().select_by_name("c+ a")), ["a", "c", "d"]);
    }

    #[test]
    fn folds_a_folder_until_it_is_opened() {
        let folded = chain().fold(&[]);
        assert_eq!((labels(&folded), &folded.edges[..]), (vec!["c", "d", "staging"], &[(0, 1), (2, 0)][..]));
        assert_eq!(chain().fold(&["staging".into()]).nodes.len(), 4);
    }
}
