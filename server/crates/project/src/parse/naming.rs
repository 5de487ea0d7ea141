//! Decides each node's database, schema and alias, as the `generate_*_name` macros say.

use std::collections::HashMap;
use std::sync::Arc;

use tidemark_diagnostic::Diagnostic;
use tidemark_template::{Args, Library, Macro, Value, value};

use super::Parser;
use super::packages::Packages;
use crate::context::unlinked_object;
use crate::{Node, NodeKind};

const PARTS: [&str; 3] = ["database", "schema", "alias"];

const BUILTIN_TESTS: [&str; 4] =
    ["test_unique", "test_not_null", "test_accepted_values", "test_relationships"];

/// Which built-in macros each package's nodes see replaced. Where none is, no Jinja need run.
pub(super) struct Naming(HashMap<Arc<str>, Replaced>);

struct Replaced {
    /// For each of [`PARTS`].
    generators: [Option<Macro>; 3],
    untouched_tests: Vec<&'static str>,
}

impl Naming {
    pub fn new(library: &Library, packages: &Packages) -> Self {
        let custom = |package: &str, part: &str| {
            let name = format!("generate_{part}_name");
            library.find(package, &name).filter(|_| is_overridden(library, package, &name)).cloned()
        };
        let names = packages.iter().map(|files| &files.package.name);
        let replaced = |package: &str| {
            let is_untouched = |test: &&str| {
                [test, "get_where_subquery", "ref", "source"]
                    .iter()
                    .all(|name| !is_overridden(library, package, name))
            };
            let untouched_tests = BUILTIN_TESTS.into_iter().filter(is_untouched).collect();
            Replaced { generators: PARTS.map(|part| custom(package, part)), untouched_tests }
        };
        Self(names.map(|package| (package.clone(), replaced(package))).collect())
    }

    pub fn keeps_builtin_test(&self, package: &str, name: &str) -> bool {
        self.0.get(package).is_some_and(|replaced| replaced.untouched_tests.contains(&name))
    }
}

/// Whether the built-in macro `name`, or what it dispatches to, is replaced for the nodes of `package`.
fn is_overridden(library: &Library, package: &str, name: &str) -> bool {
    let dispatched = library.dispatch(package, name, Some("dbt")).ok();
    library.find(package, name).into_iter().chain(dispatched).any(|found| !found.is_built_in())
}

impl Parser {
    pub(super) fn name_relation(&self, node: &mut Node) {
        let config = node.config.clone();
        let custom = |key| config.str(key).map(str::trim);
        let [database, schema, alias] =
            self.naming.0.get(&node.package).map_or_default(|replaced| replaced.generators.clone());

        if let Some(name) = self.generate(database, "database", node).or(custom("database").map(String::from))
        {
            node.relation.database = name.into();
        }
        let suffixed = || Some(format!("{}_{}", self.home.schema, custom("schema")?));
        if let Some(name) = self.generate(schema, "schema", node).or_else(suffixed) {
            node.relation.schema = name.into();
        }
        let aliased = || custom("alias").filter(|alias| !alias.is_empty()).map(String::from);
        let versioned = || Some(format!("{}_v{}", node.name, node.version()?.to_string().replace('.', "_")));
        if let Some(name) = self.generate(alias, "alias", node).or_else(aliased).or_else(versioned) {
            node.relation.identifier = name;
        }

        let fixed = |key| custom(key).filter(|name| node.kind == NodeKind::Snapshot && !name.is_empty());
        if let Some(name) = fixed("target_database") {
            node.relation.database = name.into();
        }
        if let Some(name) = fixed("target_schema") {
            node.relation.schema = name.into();
        }
    }

    fn generate(&self, custom: Option<Macro>, part: &str, node: &Node) -> Option<String> {
        let custom = custom?;
        let mut name = None;
        let given = node.config.str(part).map_or(Value::from(()), Value::from);
        // A naming macro reads the vars and macros of its own package.
        let package =
            if custom.is_built_in() { self.settings.package.name.clone() } else { custom.package().into() };
        self.record(&Node { package, ..node.clone() }, |renderer| {
            let arguments = Args::new([given, unlinked_object(node)]);
            let result = renderer.call(&custom, arguments)?;
            let text = if result.is_none() { String::new() } else { value::to_text(&result)? };
            if text.trim().is_empty() && part != "database" && node.has_relation() && node.config.enabled() {
                return Err(Diagnostic::new(format!(
                    "`{}` gives no name for `{}`",
                    custom.name(),
                    node.label()
                ))
                .at(custom.source().place(0))
                .hint("make every branch of the macro give a name"));
            }
            name = Some(text.trim().to_owned());
            Ok(())
        });
        name
    }
}
