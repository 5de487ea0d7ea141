//! Finds and reads the files of every package.

use std::path::Path;
use std::sync::Arc;

use ignore::WalkBuilder;
use ignore::gitignore::Gitignore;
use itertools::Itertools;
use rayon::prelude::*;
use tidemark_diagnostic::Context;

use super::Properties;
use super::packages::{PackageFiles, Packages};
use crate::context::{Globals, YamlScope};
use crate::document::Document;
use crate::problems::Problems;
use crate::{LoadOptions, NodeKind, Package, SourceFile};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// Holds one node, or for snapshots several.
    Code(NodeKind),
    Macros,
    Docs,
    Fixture,
    Properties,
}

pub(super) struct Found {
    pub role: Role,
    pub package: usize,
    /// Below its resource folder.
    pub path: String,
    pub file: Arc<SourceFile>,
}

impl Found {
    pub fn stem(&self) -> &str {
        let name = without_jinja_extension(self.path.rsplit('/').next().unwrap_or_default());
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }
}

pub(super) struct Inventory {
    files: Vec<Found>,
    pub properties: Vec<Properties>,
    /// Whether a properties file could not be read, so that what it declares is unknown.
    pub is_incomplete: bool,
}

impl Inventory {
    pub fn read(
        packages: &Packages,
        globals: &Arc<Globals>,
        options: &LoadOptions,
        problems: &Arc<Problems>,
    ) -> Self {
        let listed = packages.par_iter().enumerate().flat_map_iter(|(package, files)| {
            let drafts = options.drafts.keys().filter(move |_| package == 0);
            list(files, &drafts.collect_vec(), problems).into_iter().map(move |listed| (package, listed))
        });
        let read = |(package, (role, path, file)): (usize, (Role, String, SourceFile))| {
            let file = match options.drafts.get(&file.path).filter(|_| package == 0) {
                _ if role == Role::Code(NodeKind::Seed) => file,
                Some(text) => file.with_text(text.clone()),
                None => problems.keep(file.read())?,
            };
            Some(Found { role, package, path, file: Arc::new(file) })
        };
        let found = listed.collect::<Vec<_>>().into_par_iter().filter_map(read);
        let (yaml, files): (Vec<Found>, Vec<Found>) = found.partition(|found| found.role == Role::Properties);

        let count = yaml.len();
        let parse = |Found { package, path, file, .. }| {
            let scope = YamlScope::new(globals, &packages[package].package.name);
            Some(Properties { package, path, document: Document::parse(file, scope, problems)? })
        };
        let properties: Vec<Properties> = yaml.into_par_iter().filter_map(parse).collect();
        Self { files, is_incomplete: properties.len() < count, properties }
    }

    pub fn files(&self) -> &[Found] {
        &self.files
    }

    pub fn of(&self, role: Role) -> impl ParallelIterator<Item = &Found> {
        self.files.par_iter().filter(move |found| found.role == role)
    }
}

/// Each file with its role and its path below its resource folder.
fn list(files: &PackageFiles, drafts: &[&String], problems: &Problems) -> Vec<(Role, String, SourceFile)> {
    let package = &files.package;
    let (ignored, _) = Gitignore::new(package.root.join(".dbtignore"));
    let mut listed = Vec::new();
    for folder in package.resource_paths().chain(&package.docs_paths).unique() {
        let parts = folder.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let prefix = format!(
            "{}{}",
            if folder.starts_with('/') { "/" } else { "" },
            parts.flat_map(|part| [part, "/"]).join("")
        );
        let is_resource_folder = package.resource_paths().contains(folder);
        let mut paths = walk(&package.root.join(&prefix), problems);
        paths.extend(drafts.iter().filter_map(|draft| draft.strip_prefix(&prefix)).map(String::from));
        paths.sort_unstable();
        paths.dedup();
        for path in paths {
            let from_root = format!("{prefix}{path}");
            let is_ignored = || {
                !prefix.starts_with('/') && ignored.matched_path_or_any_parents(&from_root, false).is_ignore()
            };
            if let Some(role) = role(package, folder, is_resource_folder, &path)
                .filter(|_| ignored.is_empty() || !is_ignored())
            {
                listed.push((role, path, SourceFile::unread(&package.root, &files.shown_root, from_root)));
            }
        }
    }
    // One resource folder may lie inside another.
    listed.into_iter().unique_by(|(role, _, file)| (*role, file.path.clone())).collect()
}

fn walk(folder: &Path, problems: &Problems) -> Vec<String> {
    if !folder.is_dir() {
        return Vec::new();
    }
    let entries = WalkBuilder::new(folder).standard_filters(false).build();
    let entries = entries.filter_map(|entry| problems.keep(entry.context("cannot list the project's files")));
    let is_file = |entry: &ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
    };
    // Editors leave their lock and backup files under such names.
    let is_hidden =
        |entry: &ignore::DirEntry| entry.file_name().to_string_lossy().starts_with(['.', '#', '~']);
    let files = entries.filter(|entry| is_file(entry) && !is_hidden(entry));
    let below = |path: &Path| {
        Some(path.strip_prefix(folder).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    };
    files.filter_map(|entry| below(entry.path())).collect()
}

fn without_jinja_extension(name: &str) -> &str {
    [".j2", ".jinja", ".jinja2"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

fn role(package: &Package, folder: &String, is_resource_folder: bool, path: &str) -> Option<Role> {
    let name = if package.allows_jinja_extensions { without_jinja_extension(path) } else { path };
    let extension = name.rsplit_once('.')?.1.to_ascii_lowercase();
    let is_in = |folders: &[String]| folders.contains(folder);
    let is_in_tests = |subfolder| is_in(&package.test_paths) && path.starts_with(subfolder);
    Some(match extension.as_str() {
        "yml" | "yaml" if is_resource_folder => Role::Properties,
        "md" if is_in(&package.docs_paths) => Role::Docs,
        "csv" | "sql" if is_in_tests("fixtures/") => Role::Fixture,
        "csv" if is_in(&package.seed_paths) => Role::Code(NodeKind::Seed),
        "sql" if is_in(&package.macro_paths) || is_in_tests("generic/") => Role::Macros,
        "sql" | "py" if is_in(&package.model_paths) => Role::Code(NodeKind::Model),
        "sql" if is_in(&package.snapshot_paths) => Role::Code(NodeKind::Snapshot),
        "sql" if is_in(&package.analysis_paths) => Role::Code(NodeKind::Analysis),
        "sql" if is_in(&package.test_paths) => Role::Code(NodeKind::Test),
        "sql" | "py" if is_in(&package.function_paths) => Role::Code(NodeKind::Function),
        _ => return None,
    })
}
