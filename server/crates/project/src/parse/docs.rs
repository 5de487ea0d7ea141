//! Doc blocks, and the descriptions that quote them.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Block, BlockKind, Call, Library, Scope, Value, has_jinja, scan_blocks, value};

use super::Parser;
use super::inventory::{Found, Inventory, Role};
use super::packages::Packages;
use crate::DocBlock;
use crate::context::YamlScope;
use crate::document::Yaml;
use crate::problems::Problems;

/// By name; the root project's block comes first.
#[derive(Clone)]
pub(super) struct Docs(Arc<HashMap<String, Vec<DocBlock>>>);

#[derive(Default)]
pub(super) struct Description {
    pub text: String,
    /// Unique ids.
    pub blocks: Vec<String>,
}

impl Docs {
    pub fn read(packages: &Packages, inventory: &Inventory, problems: &Problems) -> Self {
        let read = |found: &Found, block: Block| {
            let package = packages[found.package].package.name.clone();
            let contents =
                problems.keep(Library::empty().renderer(Scope::default()).render_source(&block.body));
            let doc = DocBlock {
                unique_id: format!("doc.{package}.{}", block.name),
                name: block.name,
                package,
                path: found.path.clone(),
                original_file_path: found.file.path.clone(),
                contents: contents.unwrap_or_default().trim().into(),
            };
            (doc, block.whole)
        };
        let blocks = inventory.of(Role::Docs).flat_map_iter(|found| {
            let blocks = problems.keep(scan_blocks(&found.file.source(), &[BlockKind::Docs]));
            blocks.into_iter().flatten().map(move |block| read(found, block))
        });
        let mut by_name: HashMap<String, Vec<DocBlock>> = HashMap::new();
        for (doc, source) in blocks.collect::<Vec<_>>() {
            let namesakes = by_name.entry(doc.name.clone()).or_default();
            if let Some(first) = namesakes.iter().find(|other| other.package == doc.package) {
                let error = Diagnostic::new(format!("there are two doc blocks named `{}`", doc.name));
                let error = error.note(format!("the other is in {}", first.original_file_path));
                problems.error(error.at(source.place(0)).hint("rename one of them"));
            }
            namesakes.push(doc);
        }
        Self(Arc::new(by_name))
    }

    pub fn into_blocks(self) -> Vec<DocBlock> {
        let blocks = Arc::unwrap_or_clone(self.0).into_values().flatten();
        blocks.sorted_by(|left, right| left.unique_id.cmp(&right.unique_id)).collect()
    }

    /// `search_order` is the root project and the caller's package.
    fn find(&self, call: &Call, search_order: &[Arc<str>; 2]) -> Result<&DocBlock> {
        let [first, second] = call.bind(["package", "name"])?;
        let (package, name) = match second.optional_text()? {
            Some(name) => (Some(first.text()?), name),
            None => (None, first.text()?),
        };
        let namesakes = self.0.get(name).map_or(&[][..], Vec::as_slice);
        let in_package = |package: &str| namesakes.iter().find(|doc| *doc.package == *package);
        let found = match package {
            Some(package) => in_package(package),
            None => search_order.iter().find_map(|package| in_package(package)).or(namesakes.first()),
        };
        found.ok_or_else(|| {
            Diagnostic::new(format!("there is no doc block named `{name}`"))
                .hint(format!("write {{% docs {name} %}} … {{% enddocs %}} in a Markdown file"))
                .suggest(name, self.0.keys().map(String::as_str).filter(|known| *known != name))
        })
    }
}

impl Parser {
    /// The entry's `description`, rendered.
    pub(super) fn describe(&self, entry: Yaml) -> Description {
        let Some(written) = entry.get("description") else { return Description::default() };
        let Some(text) = written.node.as_str().filter(|text| has_jinja(text)) else {
            return Description { text: written.as_text().unwrap_or_default(), blocks: Vec::new() };
        };
        let quoted = Arc::new(Mutex::new(Vec::new()));
        let scope = &entry.document.scope;
        let search_order = [self.settings.package.name.clone(), scope.package.clone()];
        let (docs, record) = (self.docs.clone(), quoted.clone());
        let doc = value::function("doc", move |call: &Call| {
            let block = docs.find(call, &search_order)?;
            record.lock().push(block.unique_id.clone());
            Ok(Value::from(block.contents.as_str()))
        });
        let renderer = YamlScope { doc: Some(doc), ..scope.clone() }.renderer();
        let outcome =
            renderer.render_source(&written.source(text)).map_err(|error| error.at(written.place()));
        let blocks = std::mem::take(&mut *quoted.lock());
        Description { text: written.keep(outcome).unwrap_or_default(), blocks }
    }
}
