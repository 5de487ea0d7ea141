//! A project's seeds and their versions, to look at, download and restore.

use std::collections::HashMap;
use std::io::Write;

use itertools::Itertools;
use tempfile::NamedTempFile;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Node, NodeKind, Project};
use tidemark_report::grid::Grid;
use tidemark_report::seed::{Choices, RowPage, SeedDetail, SeedSummary, Version};
use tidemark_sheet::{Options, SpreadsheetWriter, Table};
use tidemark_store::Store;

use super::{Upload, file};
use crate::{Engine, relation_of};

/// By name. Without the database, no seed has a version.
pub fn list(engine: &Engine) -> Vec<SeedSummary> {
    let stored = Store::open_existing(&engine.session())
        .ok()
        .flatten()
        .and_then(|store| store.latest_seed_versions().ok());
    let mut latest: HashMap<_, _> =
        stored.into_iter().flatten().map(|stored| (stored.relation, stored.version)).collect();
    let seeds = engine.project.nodes_of(NodeKind::Seed).sorted_by_key(|node| &node.name);
    seeds.map(|node| summary(&engine.project, node, latest.remove(&relation_of(node).label()))).collect()
}

fn summary(project: &Project, node: &Node, latest: Option<Version>) -> SeedSummary {
    SeedSummary {
        unique_id: node.unique_id.clone(),
        name: node.name.clone(),
        description: node.description.lines().next().unwrap_or_default().to_owned(),
        file: node.file.shown_path.clone(),
        bytes: fs_err::metadata(node.file.absolute_path()).map_or(0, |file| file.len()),
        package: (*node.package != *project.name()).then(|| node.package.to_string()),
        latest,
    }
}

/// Newest first.
pub fn versions(engine: &Engine, node: &Node) -> Result<Vec<Version>> {
    let Some(store) = Store::open_existing(&engine.session())? else { return Ok(Vec::new()) };
    Ok(store.seed_versions(&relation_of(node))?.into_iter().map(|stored| stored.version).collect())
}

/// Without the database, it has no versions.
pub fn detail(engine: &Engine, node: &Node) -> SeedDetail {
    let versions = versions(engine, node).unwrap_or_default();
    SeedDetail {
        summary: summary(&engine.project, node, versions.first().cloned()),
        relation: relation_of(node).label(),
        versions,
        dependents: super::dependents(&engine.project, node),
    }
}

/// Rows of a version, or else of the seed's table. `None` when there is no table yet.
pub fn page(engine: &Engine, node: &Node, version: Option<i32>, offset: u64) -> Result<Option<RowPage>> {
    if let Some(number) = version {
        let saved = SavedFile::of(engine, node, number)?;
        let sheet = saved.read()?;
        let types = sheet.columns.iter().map(|column| column.data_type.clone()).collect();
        return Ok(Some(RowPage {
            grid: file::rows_of(&sheet, offset, RowPage::SIZE)?,
            types,
            total: sheet.row_count,
        }));
    }
    let (session, table) = (engine.session(), relation_of(node));
    let (columns, types): (Vec<_>, Vec<_>) = session
        .columns(&table)?
        .into_iter()
        .map(|column| (column.name.as_str().to_owned(), column.data_type))
        .unzip();
    if columns.is_empty() {
        return Ok(None);
    }
    let total = session.query(&format!("select count(*) from {table}"))?.parse(0, 0)?;
    let rows =
        session.query(&format!("table {table} limit {} offset {}", RowPage::SIZE, offset.min(total)))?.rows;
    Ok(Some(RowPage { grid: Grid { columns, rows }, types, total }))
}

/// Writes a version, or else the seed's file, as CSV for a spreadsheet.
pub fn download(engine: &Engine, node: &Node, version: Option<i32>, out: impl Write) -> Result<()> {
    let saved = version.map(|number| SavedFile::of(engine, node, number)).transpose()?;
    let sheet = saved.as_ref().map_or_else(|| file::read(node), SavedFile::read)?;
    file::require_settled(&sheet, node)?;
    let mut csv = SpreadsheetWriter::new(out, sheet.columns.iter().map(|column| &column.name))?;
    let mut rows = sheet.rows()?;
    while let Some(row) = rows.advance()? {
        csv.row(row.cells())?;
    }
    Ok(csv.finish()?.flush()?)
}

/// A version's file, copied out of the store.
pub struct SavedFile {
    file: NamedTempFile,
    seed: String,
    label: String,
    choices: Choices,
}

impl SavedFile {
    pub fn of(engine: &Engine, node: &Node, number: i32) -> Result<Self> {
        let missing = || {
            Diagnostic::new(format!("the seed `{}` has no version {number}", node.name))
                .hint(format!("list them with `tidemark seed versions {}`", node.name))
        };
        let store = Store::open_existing(&engine.session())?.ok_or_else(missing)?;
        let versions = store.seed_versions(&relation_of(node))?;
        let stored =
            versions.into_iter().find(|stored| stored.version.number == number).ok_or_else(missing)?;
        let mut file = NamedTempFile::new()?;
        store.copy_seed_file(&stored, &mut file)?;
        Ok(Self {
            file,
            seed: node.name.clone(),
            label: format!("version {number}"),
            choices: stored.choices,
        })
    }

    fn read(&self) -> Result<Table> {
        Table::read(self.file.path(), &self.label, &Options::new(&self.choices)?)
    }

    /// The upload that restores it.
    pub fn upload(&self) -> Upload<'_> {
        Upload {
            seed: &self.seed,
            file: self.file.path(),
            file_name: &self.label,
            choices: &self.choices,
            is_exact: true,
        }
    }
}
