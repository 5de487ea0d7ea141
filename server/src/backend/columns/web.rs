//! A project's whole column lineage, for the static site.

use indexmap::IndexSet;
use rayon::prelude::*;
use tidemark_engine::columns::ColumnLineage;
use tidemark_project::{Node, NodeKind};
use tidemark_report::columns::{ColumnWeb, Step, Strand};

pub fn web(lineage: &ColumnLineage) -> ColumnWeb {
    let has_columns = |node: &&Node| node.kind.is_refable() || node.kind == NodeKind::Source;
    let nodes = lineage.project().nodes().par_iter().filter(has_columns);
    let known =
        nodes.flat_map_iter(|node| lineage.columns(node).iter().map(|name| lineage.start(node, name)));
    let mut steps: IndexSet<Step> = known.collect::<Vec<_>>().into_iter().collect();
    let mut neighbours: Vec<[Vec<usize>; 2]> = Vec::new();
    // A neighbour may be a column that its own node is not known to have, so each round can find more.
    while neighbours.len() < steps.len() {
        let found: Vec<[Vec<Step>; 2]> = (neighbours.len()..steps.len())
            .into_par_iter()
            .map(|at| [lineage.feeding(&steps[at]), lineage.fed_by(&steps[at])])
            .collect();
        for sides in found {
            neighbours
                .push(sides.map(|side| side.into_iter().map(|step| steps.insert_full(step).0).collect()));
        }
    }
    let strand = |(mut step, [feeding, fed]): (Step, [Vec<usize>; 2])| {
        step.withhold_reason();
        Strand { step, feeding, fed }
    };
    ColumnWeb(steps.into_iter().zip(neighbours).map(strand).collect())
}
