//! Every package's macros, and the order in which they are searched.

use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use itertools::Itertools;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::{Macro, Renderer, Scope, Source};

pub(crate) const BUILT_IN_PACKAGE: &str = "dbt";
/// The prefixes of a dispatched macro's implementations, most specific first.
const ADAPTERS: [&str; 2] = ["postgres", "default"];

type Namespace = IndexMap<String, Macro>;

static BUILT_IN: LazyLock<Namespace> = LazyLock::new(built_in_macros);

/// The packages of a project.
#[derive(Debug, Clone, Default)]
pub struct Packages {
    pub root: String,
    pub installed: Vec<String>,
    /// The root project's `dispatch` setting: `search_order` by `macro_namespace`.
    pub search_orders: IndexMap<String, Vec<String>>,
}

/// All macros, shared by all threads. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Library(Arc<Shelves>);

#[derive(Debug, Default)]
struct Shelves {
    packages: Packages,
    namespaces: IndexMap<String, Namespace>,
}

impl Library {
    /// A library of `macros` and the built-in `dbt` package, with an error for each macro defined twice.
    pub fn new(packages: Packages, macros: Vec<Macro>) -> (Self, Vec<Diagnostic>) {
        let names = std::iter::once(&packages.root).chain(&packages.installed);
        let mut namespaces: IndexMap<_, _> = names.map(|name| (name.clone(), Namespace::new())).collect();
        let mut duplicates = Vec::new();
        for found in macros {
            let namespace = namespaces.entry(found.package().to_owned()).or_default();
            if let Some(first) = namespace.insert(found.name().to_owned(), found.clone()) {
                let message =
                    format!("the macro `{}` is defined twice in `{}`", found.name(), found.package());
                let error = found.source().error(0, message);
                let note = format!("it is also defined at {:?}", first.source());
                duplicates.push(error.note(note).hint("rename or remove one of them"));
            }
        }
        (Self(Arc::new(Shelves { packages, namespaces })), duplicates)
    }

    /// A library with only the built-in package, for files that are read before any macro is.
    pub fn empty() -> Self {
        Self::default()
    }

    pub fn renderer(&self, scope: Scope) -> Renderer {
        Renderer::new(self.clone(), scope)
    }

    /// Every macro, the built-in ones last.
    pub fn macros(&self) -> impl Iterator<Item = &Macro> {
        self.0.namespaces.values().chain([&*BUILT_IN]).flat_map(Namespace::values)
    }

    /// What a bare name means to a node of `package`: its own macro, the root project's, or a built-in one.
    pub fn find(&self, package: &str, name: &str) -> Option<&Macro> {
        [package, self.root(), BUILT_IN_PACKAGE].into_iter().find_map(|package| self.find_in(package, name))
    }

    /// `package.name`
    pub fn find_in(&self, package: &str, name: &str) -> Option<&Macro> {
        self.namespace(package)?.get(name)
    }

    /// The implementation that `adapter.dispatch(name, namespace)` picks for a node of `package`.
    pub fn dispatch(&self, package: &str, name: &str, namespace: Option<&str>) -> Result<&Macro> {
        let names = ADAPTERS.map(|adapter| format!("{adapter}__{name}"));
        let configured = namespace.and_then(|namespace| self.0.packages.search_orders.get(namespace));
        let packages: Vec<&str> = match (configured, namespace) {
            (Some(order), _) if !order.is_empty() => order.iter().map(String::as_str).collect(),
            (_, Some(namespace)) if self.namespace(namespace).is_some() => vec![self.root(), namespace],
            _ => Vec::new(),
        };
        let found = if packages.is_empty() {
            names.iter().find_map(|name| self.find(package, name))
        } else {
            packages.iter().cartesian_product(&names).find_map(|(package, name)| self.find_in(package, name))
        };
        found.ok_or_else(|| {
            let searched =
                if packages.is_empty() { vec![package, self.root(), BUILT_IN_PACKAGE] } else { packages };
            Diagnostic::new(format!("dispatch found no macro named `{name}`"))
                .note(format!("searched {} for {}", searched.iter().unique().join(", "), names.join(" and ")))
                .hint(format!("define `default__{name}`, or name its package in `macro_namespace`"))
        })
    }

    pub(crate) fn root(&self) -> &str {
        &self.0.packages.root
    }

    pub(crate) fn namespace(&self, package: &str) -> Option<&Namespace> {
        if package == BUILT_IN_PACKAGE { Some(&BUILT_IN) } else { self.0.namespaces.get(package) }
    }
}

/// The files in `macros/` spell out only `default__x`. Its dispatcher `x` and its alias `postgres__x`
/// follow from it, unless they are written too.
fn built_in_macros() -> Namespace {
    static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/macros");
    let written: Vec<Macro> = FILES
        .files()
        .filter_map(|file| {
            Some(Source::new(format!("macros/{}", file.path().display()), file.contents_utf8()?))
        })
        .flat_map(|file| Macro::find_all(BUILT_IN_PACKAGE, &file).unwrap_or_default())
        .collect();
    let mut namespace: Namespace =
        written.iter().map(|found| (found.name().to_owned(), found.clone())).collect();
    for default in &written {
        let Some(name) = default.name().strip_prefix("default__") else { continue };
        let alias = Macro::new(BUILT_IN_PACKAGE, format!("postgres__{name}"), default.source().clone());
        for derived in [dispatcher(name, default.source()), alias] {
            namespace.entry(derived.name().to_owned()).or_insert(derived);
        }
    }
    namespace
}

/// Arguments go on by position, because a project's implementation may name its parameters differently.
fn dispatcher(name: &str, default: &Source) -> Macro {
    let parameters = default.text().split(['(', ')']).nth(1).unwrap_or_default();
    let arguments = parameters.split(',').filter_map(|parameter| parameter.split('=').next()).join(",");
    let text = format!(
        "{{% macro {name}({parameters}) %}}\
         {{{{ return(adapter.dispatch('{name}', 'dbt')({arguments})) }}}}\
         {{% endmacro %}}"
    );
    Macro::new(BUILT_IN_PACKAGE, name.to_owned(), Source::new(default.path(), text))
}
