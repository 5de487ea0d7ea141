//! Everything that has a page, by position: the project's nodes, then its macros.

use std::collections::HashMap;

use rayon::prelude::*;
use tidemark_app::catalog::{Entry, Index, Kind, StoredColumns};
use tidemark_diagnostic::secrets::mask;
use tidemark_engine::catalog::{Table, Tables};
use tidemark_project::{Macro, Node, NodeId, NodeKind, Project};

use super::markdown;
use crate::workspace::Latest;

/// dbt's own macros are no part of the project's docs.
const BUILT_IN_PACKAGES: [&str; 2] = ["dbt", "dbt_postgres"];

pub struct Directory {
    pub project: Project,
    pub index: Index,
    /// By the workspace's revision. They are kept here because their positions are those of `index`.
    pub latest_columns: Latest<u64, StoredColumns>,
    /// The positions in the project's list of the macros that have a page.
    macros: Vec<usize>,
    /// The nodes that call each macro.
    callers: HashMap<usize, Vec<usize>>,
}

impl Directory {
    pub fn new(project: Project) -> Self {
        let has_page = |at: &usize| !BUILT_IN_PACKAGES.contains(&&*project.macros()[*at].package);
        let macros: Vec<usize> = (0..project.macros().len()).filter(has_page).collect();
        let nodes = project.nodes().par_iter().map(node_entry);
        let index = Index::new(
            nodes.chain(macros.par_iter().map(|at| macro_entry(&project, &project.macros()[*at]))).collect(),
        );
        let mut callers: HashMap<usize, Vec<usize>> = HashMap::new();
        for node in project.nodes() {
            for called in node.mentions.macros.iter().filter_map(|id| index.position(id)) {
                callers.entry(called).or_default().push(node.id.0);
            }
        }
        Self { project, index, latest_columns: Latest::default(), macros, callers }
    }

    pub fn node(&self, position: usize) -> Option<&Node> {
        self.project.nodes().get(position)
    }

    pub fn macro_at(&self, position: usize) -> Option<&Macro> {
        self.project.macros().get(*self.macros.get(position.checked_sub(self.project.nodes().len())?)?)
    }

    pub fn stored_columns(&self, tables: &Tables) -> StoredColumns {
        let undeclared = |(id, table): (&NodeId, &Table)| {
            let node = self.node(id.0).filter(|node| node.config.is_shown())?;
            let names = table.columns.iter().map(|column| &column.name);
            Some((id.0, names.filter(|name| node.column(name).is_none()).cloned().collect()))
        };
        StoredColumns::new(tables.iter().filter_map(undeclared).collect())
    }

    pub fn callers(&self, position: usize) -> &[usize] {
        self.callers.get(&position).map_or(&[], Vec::as_slice)
    }
}

pub fn kind_of(kind: NodeKind) -> Kind {
    match kind {
        NodeKind::Model => Kind::Model,
        NodeKind::Seed => Kind::Seed,
        NodeKind::Snapshot => Kind::Snapshot,
        NodeKind::Test => Kind::Test,
        NodeKind::UnitTest => Kind::UnitTest,
        NodeKind::Source => Kind::Source,
        NodeKind::Analysis => Kind::Analysis,
        NodeKind::Operation => Kind::Hook,
        NodeKind::Exposure => Kind::Exposure,
        NodeKind::Function => Kind::Function,
        NodeKind::Metric | NodeKind::SemanticModel | NodeKind::SavedQuery => Kind::Semantic,
    }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A macro's file, from the root of the project.
pub fn macro_path(project: &Project, found: &Macro) -> String {
    let package = project.packages().iter().find(|package| package.name == found.package);
    let folder = package.and_then(|package| package.root.strip_prefix(project.root()).ok());
    folder.unwrap_or(found.package.as_ref().as_ref()).join(&found.path).display().to_string()
}

fn node_entry(node: &Node) -> Entry {
    let is_declared_test = node.generic_test().is_some() || node.kind == NodeKind::UnitTest;
    let is_filed = !is_declared_test && node.kind != NodeKind::Operation;
    Entry {
        id: node.unique_id.clone(),
        name: node.label(),
        kind: kind_of(node.kind),
        folder: is_filed.then(|| folder_of(&node.file.shown_path).to_owned()),
        schema: node.has_relation().then(|| mask(&node.relation.catalog_schema()).into_owned()),
        text: markdown::to_text(&node.description) + &node.tags.join(", "),
        columns: node
            .columns
            .iter()
            .map(|column| (column.name.clone(), markdown::to_text(&column.description)))
            .collect(),
        code: if is_declared_test { String::new() } else { mask(&node.raw_code).into_owned() },
        hidden: !node.config.is_shown(),
    }
}

fn macro_entry(project: &Project, found: &Macro) -> Entry {
    let is_own = *found.package == *project.name();
    Entry {
        id: found.unique_id.clone(),
        name: if is_own { found.name.clone() } else { format!("{}.{}", found.package, found.name) },
        kind: Kind::Macro,
        folder: Some(folder_of(&macro_path(project, found)).to_owned()),
        text: markdown::to_text(&found.description),
        // The code of packages would drown the project's own in a search.
        code: if is_own { mask(&found.sql).into_owned() } else { String::new() },
        hidden: !found.is_shown,
        ..Entry::default()
    }
}
