//! Macros, and what properties files say about them.

use std::collections::HashMap;

use rayon::prelude::*;
use tidemark_diagnostic::Diagnostic;
use tidemark_template::Library;

use super::inventory::{Inventory, Role};
use super::packages::Packages;
use super::{Parser, Properties};
use crate::config::Layer;
use crate::document::Yaml;
use crate::problems::Problems;
use crate::{Json, Macro, MacroArgument};

/// Installed packages' macros are compiled only if they are called.
pub(super) fn library(packages: &Packages, inventory: &Inventory, problems: &Problems) -> Library {
    let macros = inventory.of(Role::Macros).flat_map_iter(|found| {
        let package = &packages[found.package].package.name;
        let macros = problems.keep(tidemark_template::Macro::find_all(package, &found.file.source()));
        for own in macros.iter().flatten().filter(|_| found.package == 0) {
            problems.keep(own.check());
        }
        macros.unwrap_or_default()
    });
    let rules = packages.root().document.root().items("dispatch").filter(|rule| rule.is_mapping());
    let names = tidemark_template::Packages {
        root: packages.root().package.name.to_string(),
        installed: packages.iter().skip(1).map(|files| files.package.name.to_string()).collect(),
        search_orders: rules
            .filter_map(|rule| Some((rule.required("macro_namespace")?, rule.strings("search_order"))))
            .collect(),
    };
    let (library, duplicates) = Library::new(names, macros.collect());
    for duplicate in duplicates {
        problems.error(duplicate);
    }
    library
}

impl Parser {
    pub(super) fn macros(&self, properties: &[Properties]) -> Vec<Macro> {
        let describe = |defined: &tidemark_template::Macro| {
            let package = self.packages.iter().find(|files| *files.package.name == *defined.package());
            let path = defined.source().path();
            Macro {
                unique_id: defined.unique_id(),
                name: defined.name().into(),
                package: defined.package().into(),
                path: package.and_then(|files| path.strip_prefix(&files.shown_root)).unwrap_or(path).into(),
                sql: defined.source().text().into(),
                is_shown: true,
                // Reading a signature compiles the macro, which only the root project's have been.
                arguments: if defined.package() == &*self.settings.package.name {
                    signature(defined)
                } else {
                    Vec::new()
                },
                ..Macro::default()
            }
        };
        let mut macros: Vec<Macro> = self.library.macros().map(describe).collect();
        let mut by_id: HashMap<String, &mut Macro> =
            macros.iter_mut().map(|defined| (defined.unique_id.clone(), defined)).collect();
        for file in properties {
            let package = &self.packages[file.package].package.name;
            for (name, entry) in file.document.root().named_items("macros") {
                match by_id.get_mut(&format!("macro.{package}.{name}")) {
                    Some(defined) => self.patch_macro(defined, entry),
                    None => entry.warn(
                        "MacroNotFoundForPatch",
                        Diagnostic::new(format!("there is no macro named `{name}`")),
                    ),
                }
            }
        }
        macros
    }

    fn patch_macro(&self, defined: &mut Macro, entry: Yaml) {
        let config = Layer::of_entry(entry, &["meta", "docs"]);
        defined.description = self.describe(entry).text;
        defined.patch_path = Some(format!("{}://{}", defined.package, entry.document.file.path));
        defined.meta = config.get("meta").and_then(Json::as_object).cloned().unwrap_or_default();
        defined.is_shown =
            config.get("docs").and_then(|docs| docs.get("show")).is_none_or(|show| show != false);
        let argument = |(name, argument): (String, Yaml)| MacroArgument {
            name,
            data_type: argument.text("type"),
            description: self.describe(argument).text,
        };
        if entry.get("arguments").is_some() {
            defined.arguments = entry.named_items("arguments").map(argument).collect();
        }
    }
}

fn signature(defined: &tidemark_template::Macro) -> Vec<MacroArgument> {
    let names = defined.parameters().into_iter().flatten();
    names.map(|name| MacroArgument { name, data_type: None, description: String::new() }).collect()
}
