//! A test that calls a macro with arguments from YAML.

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Args, Library, Macro, Renderer, Source, Value, has_jinja, value};

use super::{Node, NodeId};
use crate::{Json, Map};

#[derive(Debug, Clone, Default)]
pub struct GenericTest {
    /// `unique`, `not_null`, `expression_is_true`…
    pub name: String,
    pub namespace: Option<String>,
    /// The arguments as written, Jinja unrendered, with `model` and `column_name`.
    pub kwargs: Map,
    /// The column it is declared on, in quotes if the column has `quote: true`.
    pub column_name: Option<String>,
    /// The model, seed, snapshot or source that it is declared on.
    pub attached_to: Option<NodeId>,
    /// `models.orders`, `sources.raw`…
    pub file_key_name: String,
    /// Whether the macro is Tidemark's own, with no part of it overridden by the project or a package.
    pub is_builtin: bool,
    /// The unique id of the node that it is declared on, which may be disabled.
    pub(crate) attached_id: String,
}

impl GenericTest {
    pub(crate) fn find_macro<'a>(&self, library: &'a Library, from_package: &str) -> Result<&'a Macro> {
        let name = format!("test_{}", self.name);
        let found = match &self.namespace {
            Some(package) => library.find_in(package, &name),
            None => library.find(from_package, &name),
        };
        found.ok_or_else(|| {
            let full_name = self.namespace.iter().chain([&self.name]).cloned().collect::<Vec<_>>().join(".");
            let error = Diagnostic::new(format!("there is no generic test named `{full_name}`"));
            match library.macros().find(|known| known.name() == name) {
                Some(other) => error.hint(format!("did you mean `{}.{}`?", other.package(), self.name)),
                None => error
                    .hint("define it in tests/generic, or install its package with `tidemark deps`")
                    .suggest(
                        &self.name,
                        library.macros().filter_map(|known| known.name().strip_prefix("test_")),
                    ),
            }
        })
    }

    /// The macro's arguments, with their Jinja rendered.
    pub(crate) fn arguments(&self, node: &Node, renderer: &Renderer) -> Result<Args> {
        let named = self.kwargs.iter().map(|(name, written)| {
            let is_literal = name == "column_name";
            let argument =
                if is_literal { value::from_json(written) } else { render(written, node, renderer)? };
            Ok((name.as_str().into(), argument))
        });
        Ok(Args { positional: Vec::new(), named: named.collect::<Result<_>>()? })
    }

    /// Whether any argument but the model has Jinja, and so may name other nodes.
    pub(crate) fn has_jinja(&self) -> bool {
        fn is_template(written: &Json) -> bool {
            match written {
                Json::String(text) => has_jinja(text) || is_bare_call(text),
                Json::Array(items) => items.iter().any(is_template),
                Json::Object(entries) => entries.values().any(is_template),
                _ => false,
            }
        }
        self.kwargs.iter().any(|(name, written)| name != "model" && is_template(written))
    }
}

fn render(written: &Json, node: &Node, renderer: &Renderer) -> Result<Value> {
    let native = |text: &str| {
        renderer.render_native(&Source::embedded(node.file.shown_path.as_str(), node.line, text))
    };
    match written {
        Json::String(text) if is_bare_call(text) => native(&format!("{{{{ {text} }}}}")),
        Json::String(text) if has_jinja(text) => native(text),
        Json::Array(items) => {
            let items = items.iter().map(|item| render(item, node, renderer));
            Ok(value::list(items.collect::<Result<Vec<_>>>()?))
        }
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, item)| Ok((key.as_str(), render(item, node, renderer)?)));
            Ok(value::dict(entries.collect::<Result<Vec<_>>>()?))
        }
        other => Ok(value::from_json(other)),
    }
}

/// `ref('orders')` and its kin need no braces in a test's arguments.
fn is_bare_call(text: &str) -> bool {
    let text = text.trim();
    let Some((function, arguments)) = text.split_once('(') else { return false };
    matches!(function.trim_end(), "env_var" | "ref" | "var" | "source" | "doc")
        && arguments.len() > 1
        && arguments.ends_with(')')
        && !arguments.contains('\n')
}
