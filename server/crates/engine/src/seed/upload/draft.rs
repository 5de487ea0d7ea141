//! The project as it will be once an upload has been written into it.

use std::io::BufWriter;

use itertools::Itertools;
use tempfile::NamedTempFile;
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_project::{Node, NodeId, NodeKind, Project};
use tidemark_report::seed::Choices;
use tidemark_sheet::{Options, Table};
use tidemark_warehouse::Ident;

use super::properties::Properties;
use crate::Engine;
use crate::seed::file;

#[derive(Clone)]
pub(super) struct Draft {
    pub engine: Engine,
    node: NodeId,
    pub is_new: bool,
    /// The path and new text of a properties file.
    pub properties: Option<(String, String)>,
}

/// An upload as the file that goes into the project.
pub(super) struct Clean {
    pub file: NamedTempFile,
    pub sheet: Table,
}

pub(super) fn seed_folder(project: &Project) -> &str {
    let first = project.settings().package.seed_paths.first();
    first.map_or("seeds", |folder| folder.trim_start_matches("./").trim_end_matches('/'))
}

fn own_seed<'a>(project: &'a Project, name: &str) -> Option<&'a Node> {
    project.by_unique_id(&format!("seed.{}.{name}", project.name()))
}

/// Reads the project's files as they are now, with `drafts` in place of some.
fn reread(engine: &Engine, drafts: impl IntoIterator<Item = (String, String)>) -> Result<Engine> {
    let mut options = engine.project.options().clone();
    options.drafts.extend(drafts.into_iter().map(|(path, text)| (path, text.into())));
    let project = Project::load(&options).map_err(|errors| errors.into_iter().next().unwrap_or_default())?;
    Ok(engine.with_project(project))
}

impl Draft {
    pub fn of(engine: &Engine, name: &str) -> Result<Self> {
        let current = reread(engine, []);
        let is_new = own_seed(&current.as_ref().unwrap_or(engine).project, name).is_none();
        let engine = if is_new {
            // A project that already refers to the new seed loads only with it.
            let project = &current.as_ref().unwrap_or(engine).project;
            reread(engine, [(new_path(project, name)?, String::new())])?
        } else {
            current?
        };
        Self::find(engine, name, is_new, None)
    }

    fn find(engine: Engine, name: &str, is_new: bool, properties: Option<(String, String)>) -> Result<Self> {
        let node = own_seed(&engine.project, name).map(|node| node.id).ok_or_else(|| {
            Diagnostic::new(format!("the project would not load a seed called `{name}`"))
                .hint("choose another name, or check `enabled`, `seed-paths` and .dbtignore")
        })?;
        Ok(Self { engine, node, is_new, properties })
    }

    pub fn node(&self) -> &Node {
        self.engine.project.node(self.node)
    }

    /// Writes the clean file, and adds to the seed's properties what it takes for Tidemark and dbt to
    /// read that file as `upload` was read.
    pub fn adopt(&self, upload: &Table) -> Result<(Self, Clean)> {
        let configured = file::choices_of(self.node());
        let clean = NamedTempFile::new()?;
        upload.write_clean(BufWriter::new(clean.as_file()), Options::new(&configured)?.delimiter())?;
        let mut wanted = configured.clone();
        wanted.types.retain(|name, _| upload.columns.iter().any(|column| column.name == *name));
        for column in &upload.columns {
            if !column.dbt_agrees || wanted.types.contains_key(&column.name) {
                wanted.types.insert(column.name.clone(), column.data_type.clone());
            }
        }
        for (name, value) in Options::CLEAN {
            wanted.settings.entry(name.to_owned()).and_modify(|set| value.clone_into(set));
        }
        let label = &self.node().file.shown_path;
        let mut sheet = Table::read(clean.path(), label, &Options::new(&wanted)?)?;
        if !reads_alike(&sheet, upload) {
            let is_needed = |name: &str| match name {
                "header_line" => sheet.layout.header_line > 1,
                _ => sheet.questions.iter().any(|question| question.setting == name),
            };
            let settings = Options::CLEAN.into_iter().filter(|(name, _)| is_needed(name));
            wanted.settings.extend(settings.map(|(name, value)| (name.to_owned(), value.to_owned())));
            if sheet.layout.separator != Some(char::from(Options::new(&configured)?.delimiter())) {
                wanted.settings.insert("delimiter".to_owned(), ",".to_owned());
            }
            let differing =
                upload.columns.iter().zip(&sheet.columns).filter(|(a, b)| a.data_type != b.data_type);
            wanted.types.extend(differing.map(|(column, _)| (column.name.clone(), column.data_type.clone())));
            sheet = Table::read(clean.path(), label, &Options::new(&wanted)?)?;
        }
        if !reads_alike(&sheet, upload) {
            return Err(Diagnostic::new(
                "this table cannot be written as a seed file that reads back the same",
            )
            .hint("check that the column names are plain and differ from each other"));
        }
        let draft = if wanted == configured { self.clone() } else { self.configure(&configured, &wanted)? };
        Ok((draft, Clean { file: clean, sheet }))
    }

    fn configure(&self, configured: &Choices, wanted: &Choices) -> Result<Self> {
        let node = self.node();
        let (path, mut properties) = match &node.patch {
            Some((file, _)) => {
                (file.path.clone(), Properties::of(fs_err::read_to_string(file.absolute_path())?, &node.name))
            }
            None => (properties_path(&self.engine.project, node)?, Properties::new(&node.name)),
        };
        let before = properties.text.clone();
        let types = wanted.types.iter().filter(|(name, value)| configured.types.get(*name) != Some(value));
        // An entry's `meta.tidemark` replaces an inherited one whole, so all settings are repeated.
        let settings = wanted.settings.iter().filter(|_| wanted.settings != configured.settings);
        let changes = types.map(|(name, value)| (vec!["column_types", name], value)).rev().chain(
            settings.map(|(name, value)| {
                (if name == "delimiter" { vec!["delimiter"] } else { vec!["meta", "tidemark", name] }, value)
            }),
        );
        let changes = changes.collect_vec();
        let by_hand = || {
            let keys =
                changes.iter().map(|(path, value)| format!("`{}: {value}`", path.join("."))).join(", ");
            Diagnostic::new(format!(
                "the entry of `{}` cannot be changed without rewriting other YAML",
                node.name
            ))
            .at(Place::file(&path))
            .hint(format!("set {keys} in its `config` by hand, then upload again"))
        };
        for (keys, value) in &changes {
            properties.set(keys, value).ok_or_else(by_hand)?;
        }
        for column in configured.types.keys().filter(|column| !wanted.types.contains_key(*column)) {
            properties.remove_type(column);
        }
        if properties.text == before {
            return Ok(self.clone());
        }
        let written = (path.clone(), properties.text);
        let engine =
            reread(&self.engine, [written.clone()]).map_err(|error| by_hand().note(error.message))?;
        let draft = Self::find(engine, &node.name, self.is_new, Some(written))?;
        let found = file::choices_of(draft.node());
        let has_types = wanted.types.iter().all(|(name, data_type)| found.types.get(name) == Some(data_type));
        if has_types && found.settings == wanted.settings { Ok(draft) } else { Err(by_hand()) }
    }
}

fn reads_alike(clean: &Table, upload: &Table) -> bool {
    let columns =
        |sheet: &Table| sheet.columns.iter().map(|c| (c.name.clone(), c.data_type.clone())).collect_vec();
    clean.questions.is_empty() && clean.row_count == upload.row_count && columns(clean) == columns(upload)
}

/// Where a new seed goes, if it may have that name.
fn new_path(project: &Project, name: &str) -> Result<String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_plain || !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(Diagnostic::new(format!(
            "`{}` cannot be the name of a seed",
            tidemark_sheet::excerpt(name)
        ))
        .hint("start with a letter, and use only letters, digits and underscores"));
    }
    Ident::new(name).check_length().map_err(|error| error.hint("choose a shorter name"))?;
    let mut nodes = project.nodes().iter().chain(project.disabled());
    if let Some(taken) = nodes.find(|node| node.kind.is_refable() && node.name.eq_ignore_ascii_case(name)) {
        let hint = match taken.kind {
            NodeKind::Seed if *taken.package == *project.name() && taken.name != name => {
                format!("write `{}` to replace its rows, or choose another name", taken.name)
            }
            _ => "choose another name".to_owned(),
        };
        let message =
            format!("`{}` is already the name of a {} in {}", taken.name, taken.kind, taken.file.shown_path);
        return Err(Diagnostic::new(message).hint(hint));
    }
    let path = format!("{}/{name}.csv", seed_folder(project));
    if project.root().join(&path).symlink_metadata().is_ok() {
        return Err(Diagnostic::new(format!("there is already a file {path}")).hint("choose another name"));
    }
    Ok(path)
}

/// A file of the seed's own, beside it.
fn properties_path(project: &Project, node: &Node) -> Result<String> {
    let stem = node.file.path.rsplit_once('.').map_or(&*node.file.path, |(stem, _)| stem);
    let paths = [format!("{stem}.yml"), format!("{stem}_properties.yml")];
    paths.into_iter().find(|path| project.root().join(path).symlink_metadata().is_err()).ok_or_else(|| {
        Diagnostic::new(format!("{stem}.yml exists but does not describe the seed"))
            .hint(format!("add `- name: {}` to the `seeds:` of a properties file", node.name))
    })
}
