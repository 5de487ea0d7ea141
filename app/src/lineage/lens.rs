//! What the colours of the cards stand for.

use std::collections::BTreeSet;

use super::graph::{Graph, GraphNode};
use crate::catalog::health_label;
use crate::ui::Tone;

/// Mid tones, which read in both themes and in an exported file.
const PALETTE: [&str; 8] =
    ["#3b82e0", "#2f9e6a", "#c8961e", "#9165e0", "#e0702f", "#1fa3b5", "#d6569b", "#7f8ea0"];
const KINDS: [&str; 5] = ["model", "source", "seed", "snapshot", "exposure"];
const HEALTH: [(Tone, &str); 3] = [(Tone::Good, "#34a868"), (Tone::Warn, "#e9a820"), (Tone::Bad, "#e0434e")];
const GREY: &str = PALETTE[7];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lens {
    Kind,
    Layer,
    Health,
}

/// The meaning and colour of each group of cards, and the group of each card.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Colouring {
    pub legend: Vec<(String, &'static str)>,
    pub group_of: Vec<usize>,
}

impl Lens {
    pub fn from_query(value: &str) -> Self {
        match value {
            "layer" => Self::Layer,
            "health" => Self::Health,
            _ => Self::Kind,
        }
    }

    pub fn colour(self, graph: &Graph) -> Colouring {
        let names: Vec<&str> =
            graph.nodes.iter().map(|node| self.group(node)).collect::<BTreeSet<_>>().into_iter().collect();
        let group_of: Vec<usize> = graph
            .nodes
            .iter()
            .map(|node| names.binary_search(&self.group(node)).unwrap_or_default())
            .collect();
        let colour = |at: usize, name: &str| match (self, name) {
            (Self::Kind, _) => KINDS.iter().position(|kind| *kind == name).map_or(GREY, |kind| PALETTE[kind]),
            (Self::Layer, _) => PALETTE[at % PALETTE.len()],
            (Self::Health, _) => HEALTH
                .iter()
                .find(|(tone, _)| health_label(*tone) == name)
                .map_or(GREY, |(_, colour)| *colour),
        };
        let legend =
            names.iter().enumerate().map(|(at, name)| ((*name).to_owned(), colour(at, name))).collect();
        Colouring { legend, group_of }
    }

    fn group(self, node: &GraphNode) -> &str {
        match self {
            Self::Kind => &node.kind,
            Self::Layer => node.folder.split('/').next().unwrap_or_default(),
            Self::Health => health_label(node.health),
        }
    }
}
