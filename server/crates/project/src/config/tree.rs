//! The settings that `dbt_project.yml` makes by package, folder and name.

use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;
use tidemark_diagnostic::{Diagnostic, Place};

use super::{Layer, check};
use crate::document::Yaml;
use crate::problems::Problems;

#[derive(Debug, Default)]
pub(crate) struct Tree {
    layer: Layer,
    branches: IndexMap<String, Tree>,
    place: Place,
    is_used: AtomicBool,
}

impl Tree {
    /// A mapping under a key without `+` is a folder, even if the key is that of a config.
    pub fn read(folder: Yaml) -> Self {
        let mut tree = Self { place: folder.place(), ..Self::default() };
        for entry in folder.entries() {
            let is_setting = entry.key.starts_with('+');
            if !is_setting && entry.node.as_mapping().is_some() {
                tree.branches.insert(entry.key.into(), Self::read(entry));
            } else if is_setting || !entry.node.is_null() || check::keys().any(|key| key == entry.key) {
                tree.layer.read(entry);
            }
        }
        tree
    }

    /// The layers that apply to a node, outermost first.
    pub fn layers<'a>(&'a self, fqn: &[String]) -> Vec<&'a Layer> {
        let mut parts = fqn.iter();
        let levels = std::iter::successors(Some(self), |tree| tree.branches.get(parts.next()?));
        let levels = levels.inspect(|tree| tree.is_used.store(true, Ordering::Relaxed));
        levels.map(|tree| &tree.layer).filter(|layer| !layer.is_empty()).collect()
    }

    /// Warns of each outermost branch that reached no node. `path` is the keys that lead here.
    pub fn warn_of_unused(&self, path: &str, problems: &Problems) {
        for (name, branch) in &self.branches {
            let path = format!("{path}.{name}");
            if branch.is_used.load(Ordering::Relaxed) {
                branch.warn_of_unused(&path, problems);
            } else if branch.has_settings() {
                let hint = if check::keys().any(|key| key == name) {
                    format!("write `+{name}`: without the plus it names a folder")
                } else {
                    "each key below the project's name must be a folder or a resource".into()
                };
                let warning = Diagnostic::new(format!("the settings under `{path}` apply to nothing"));
                problems.warn("UnusedResourceConfigPath", warning.at(branch.place.clone()).hint(hint));
            }
        }
    }

    fn has_settings(&self) -> bool {
        !self.layer.is_empty() || self.branches.values().any(Self::has_settings)
    }
}
