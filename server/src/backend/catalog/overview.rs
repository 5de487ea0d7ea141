//! The part of the front page that depends only on the project's files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use tidemark_app::catalog::{Coverage, Overview};
use tidemark_app::links::Venue;
use tidemark_project::{Node, NodeKind, Project};

use super::directory::{folder_of, kind_of};
use super::markdown;

const FOLDERS_SHOWN: usize = 40;

pub fn overview(project: &Project, venue: Venue) -> Overview {
    let counts = project.nodes().iter().map(|node| kind_of(node.kind)).counts();
    let introduction =
        project.docs().iter().find(|block| block.name == "__overview__" && *block.package == *project.name());

    let mut whole = Coverage::default();
    let mut folders: BTreeMap<&str, Coverage> = BTreeMap::new();
    for node in project.nodes().iter().filter(|node| node.kind.is_refable() || node.kind == NodeKind::Source)
    {
        let folder = folder_of(&node.file.shown_path);
        add(
            folders
                .entry(folder)
                .or_insert_with(|| Coverage { folder: folder.to_owned(), ..Coverage::default() }),
            project,
            node,
        );
        add(&mut whole, project, node);
    }
    let largest = folders.into_values().sorted_by_key(|folder| Reverse(folder.nodes)).take(FOLDERS_SHOWN);
    Overview {
        project: project.name().to_owned(),
        counts: counts.into_iter().map(|(kind, count)| (kind, count as u64)).sorted().collect(),
        html: introduction.map_or_default(|block| markdown::to_html(&block.contents, venue)),
        folders: largest.sorted_by(|left, right| left.folder.cmp(&right.folder)).collect(),
        whole,
        findings: None,
    }
}

fn add(coverage: &mut Coverage, project: &Project, node: &Node) {
    let is_given = |description: &str| !description.trim().is_empty();
    let is_about_node =
        |test: &Node| test.generic_test().is_none_or(|generic| generic.attached_to == Some(node.id));
    coverage.nodes += 1;
    coverage.described += u64::from(is_given(&node.description));
    coverage.tested += u64::from(project.tests_of(node.id).any(is_about_node));
    coverage.columns += node.columns.len() as u64;
    coverage.described_columns +=
        node.columns.iter().filter(|column| is_given(&column.description)).count() as u64;
}
