//! The objects through which a template reaches names: packages, `context` and `builtins`.

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::value::{self, Members, Object};
use crate::{Call, Library, Macro, Renderer};

/// `dbt_utils` in `dbt_utils.star(…)`.
struct Package {
    library: Library,
    name: String,
}

pub(crate) fn package(library: &Library, name: &str) -> Option<Value> {
    library
        .namespace(name)
        .map(|_| value::object(Package { library: library.clone(), name: name.to_owned() }))
}

impl Object for Package {
    fn type_name(&self) -> &'static str {
        "package"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.library.find_in(&self.name, name).cloned().map(value::object)
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.library.namespace(&self.name)?.keys().map(Value::from).collect())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        match self.library.find_in(&self.name, name) {
            Some(found) => found.call(call).map(Some),
            None if name == "keys" => Ok(self.items().map(value::list)),
            None => get(self, name, call),
        }
    }
}

/// `context`, which has every name, or `builtins`, which has them as they are before macros hide any.
struct Names {
    renderer: Renderer,
    with_macros: bool,
}

pub(crate) fn names(renderer: &Renderer, name: &str) -> Option<Value> {
    matches!(name, "context" | "builtins")
        .then(|| value::object(Names { renderer: renderer.clone(), with_macros: name == "context" }))
}

impl Object for Names {
    fn type_name(&self) -> &'static str {
        "context"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        if self.with_macros { self.renderer.lookup(name) } else { self.renderer.member(name) }
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn contains(&self, name: &Value) -> Option<bool> {
        Some(name.as_str().and_then(|name| self.attribute(name)).is_some())
    }

    /// Packages keep what they know about one node in its context, with `context.update`.
    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        if name == "update" && self.with_macros {
            for (key, entry) in value::Dict::from_call(call)?.pairs() {
                self.renderer.define(&value::to_text(&key)?, entry);
            }
            return Ok(Some(Value::from(())));
        }
        get(self, name, call)
    }
}

fn get(owner: &dyn Object, method: &str, call: &Call) -> Result<Option<Value>> {
    if method != "get" {
        return Ok(None);
    }
    let [name, default] = call.bind(["key", "default"])?;
    Ok(Some(
        name.required()?.as_str().and_then(|name| owner.attribute(name)).unwrap_or_else(|| default.or(())),
    ))
}

/// `written` is the text of an expression that was undefined where a value was needed.
pub(crate) fn undefined_name(renderer: &Renderer, written: &str) -> Diagnostic {
    let error = Diagnostic::new(format!("`{written}` is undefined"));
    if !written.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
        return error;
    }
    let library = renderer.library();
    if let Some(elsewhere) = library.macros().find(|known| known.name() == written) {
        return error
            .hint(format!("a package's macro needs its prefix: `{}.{written}`", elsewhere.package()));
    }
    let known = library.macros().flat_map(|known| [known.name(), known.package()]);
    error
        .hint("check the spelling; if it is a package, list it in packages.yml and run `tidemark deps`")
        .suggest(
            written,
            known.chain(["ref", "source", "config", "var", "env_var", "this", "target", "adapter"]),
        )
}

pub(crate) fn missing_method(owner: &Value, written: &str, name: &str) -> Diagnostic {
    if let Some(package) = value::downcast::<Package>(owner) {
        let known = package.library.macros().filter(|known| known.package() == package.name);
        return Diagnostic::new(format!("the package `{}` has no macro `{name}`", package.name))
            .suggest(name, known.map(Macro::name));
    }
    if let Some(members) = value::downcast::<Members>(owner) {
        return Diagnostic::new(format!("`{written}` has no function `{name}`"))
            .suggest(name, members.functions.iter().map(|(known, _)| *known));
    }
    let error =
        Diagnostic::new(format!("`{written}` is {}, which has no method `{name}`", value::type_name(owner)));
    match value::as_object(owner) {
        Some(object) => error.suggest(name, object.method_names().iter().copied()),
        None if owner.is_none() => {
            error.hint("queries give None while the project is parsed; guard them with `{% if execute %}`")
        }
        None => error,
    }
}
