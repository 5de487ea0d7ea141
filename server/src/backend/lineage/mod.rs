//! The project's graph, for the lineage pages.

use tidemark_app::lineage::{Folding, Graph, GraphNode, Lineage, Shown};
use tidemark_app::ui::Tone;
use tidemark_diagnostic::Result;
use tidemark_project::{Node, NodeKind, Project, Selection};

use super::State;
use super::catalog::markdown;

const SUMMARY_CHARACTERS: usize = 280;

impl Lineage for State {
    fn selected(&self, selector: &str, folding: &Folding) -> Result<Shown> {
        let version = self.workspace.version();
        let (project, whole) = (&version.engine.project, version.derived(|engine| whole(&engine.project)));
        let selected = if selector.trim().is_empty() {
            (*whole).clone()
        } else {
            let picked =
                project.select(&Selection { select: vec![selector.into()], ..Selection::default() })?.nodes;
            whole.cut(&drawn(project).map(|node| picked.contains(&node.id)).collect::<Vec<_>>())
        };
        Ok(folding.apply(self.with_health(selected), selector))
    }

    fn around(&self, unique_id: &str) -> Graph {
        self.with_health(self.workspace.version().derived(|engine| whole(&engine.project)).around(unique_id))
    }
}

impl State {
    fn with_health(&self, mut graph: Graph) -> Graph {
        let health = self.health();
        graph.nodes.iter_mut().for_each(|node| node.health = health(&node.id));
        graph
    }
}

pub fn whole(project: &Project) -> Graph {
    let mut positions = vec![None; project.nodes().len()];
    for (at, node) in drawn(project).enumerate() {
        positions[node.id.0] = Some(at);
    }
    let edges = drawn(project).flat_map(|node| {
        node.depends_on.iter().filter_map(|parent| positions[parent.0].zip(positions[node.id.0]))
    });
    Graph { edges: edges.collect(), nodes: drawn(project).map(|node| card(project, node)).collect() }
}

fn drawn(project: &Project) -> impl Iterator<Item = &Node> {
    let is_drawn =
        |node: &&Node| !node.kind.is_test() && node.kind != NodeKind::Operation && node.config.is_shown();
    project.nodes().iter().filter(is_drawn)
}

fn card(project: &Project, node: &Node) -> GraphNode {
    let label = node.label();
    let is_named_plainly = node.kind.is_refable() || node.kind == NodeKind::Analysis;
    let paragraph = markdown::to_text(node.description.trim().split("\n\n").next().unwrap_or_default());
    let mut summary: String = paragraph.chars().take(SUMMARY_CHARACTERS).collect();
    if summary.len() < paragraph.len() {
        summary.push('…');
    }
    GraphNode {
        id: node.unique_id.clone(),
        selector: if is_named_plainly { label.clone() } else { format!("{}:{label}", node.kind) },
        label,
        kind: node.kind.to_string(),
        caption: if node.kind == NodeKind::Model { node.config.materialized() } else { node.kind.as_str() }
            .replace('_', " "),
        folder: folder(project, node),
        summary,
        health: Tone::Unknown,
        hidden_parents: 0,
        hidden_children: 0,
    }
}

/// A model's folder below the model path, whose first part is its layer. Other nodes go by their kind.
fn folder(project: &Project, node: &Node) -> String {
    let own = match (node.kind, node.source()) {
        (_, Some(source)) => format!("sources/{}", source.source_name),
        (NodeKind::Model, _) => node.path.rsplit_once('/').map_or("models", |(folder, _)| folder).to_owned(),
        (NodeKind::Analysis, _) => "analyses".to_owned(),
        (kind, _) => format!("{kind}s"),
    };
    if *node.package == *project.name() { own } else { format!("{}/{own}", node.package) }
}
