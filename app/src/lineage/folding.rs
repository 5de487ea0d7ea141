//! Which folders are drawn as one card. Folding comes before sending, so a large graph travels small.

use serde::{Deserialize, Serialize};

use super::Graph;

/// With no selector, a project of more nodes than this opens folded.
const FOLDED_ABOVE: usize = 300;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Folding {
    /// `None` leaves it to the graph's size.
    pub is_wanted: Option<bool>,
    /// The folders that stay unfolded.
    pub open: Vec<String>,
}

/// A selection, as it is drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub graph: Graph,
    /// How many nodes were selected, folded or not.
    pub nodes: usize,
    pub is_folded: bool,
}

impl Folding {
    pub fn apply(&self, selected: Graph, selector: &str) -> Shown {
        let nodes = selected.nodes.len();
        let is_folded = self.is_wanted.unwrap_or(selector.is_empty() && nodes > FOLDED_ABOVE);
        Shown { graph: if is_folded { selected.fold(&self.open) } else { selected }, nodes, is_folded }
    }
}
