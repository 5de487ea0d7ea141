//! Renders templates and calls macros with the names of one node.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use parking_lot::Mutex;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::compile::Program;
use crate::library::BUILT_IN_PACKAGE;
use crate::{Args, Call, Database, Library, LogLevel, Macro, Policy, Source, Template};
use crate::{context, has_jinja, limits, run, value};

/// The names that depend on the project: `ref`, `config`, `this`, `var`, `target` and the like.
///
/// A macro of the same name hides them, and they hide this crate's own names.
pub trait Context: Send + Sync + 'static {
    /// Asked at most once for each name that a renderer finds here.
    fn get(&self, name: &str) -> Option<Value>;
}

impl<S: BuildHasher + Send + Sync + 'static> Context for IndexMap<String, Value, S> {
    fn get(&self, name: &str) -> Option<Value> {
        IndexMap::get(self, name).cloned()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// `execute` is false, queries are skipped, and a node's own text may use undefined names freely.
    Parse,
    #[default]
    Execute,
}

#[derive(Clone)]
pub struct Scope {
    /// The node's package, whose macros are found first.
    pub package: String,
    pub mode: Mode,
    pub context: Arc<dyn Context>,
    /// Without one, a query is an error and messages are kept for [`Renderer::messages`].
    pub database: Option<Arc<dyn Database>>,
    /// Fixed results for macros, by `name` or `package.name`, as a unit test sets them.
    pub overrides: IndexMap<String, Value>,
    /// Values that `env_var` finds before it looks at the process's environment.
    pub env_vars: IndexMap<String, String>,
    /// Lets `env_var` read `DBT_ENV_SECRET_*`, and keeps the template's text out of errors.
    pub allow_secrets: bool,
    /// The project's `quoting`, which `api.Relation.create` starts from.
    pub quoting: Policy,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            package: String::new(),
            mode: Mode::default(),
            context: Arc::new(IndexMap::<String, Value>::new()),
            database: None,
            overrides: IndexMap::new(),
            env_vars: IndexMap::new(),
            allow_secrets: false,
            quoting: Policy::default(),
        }
    }
}

/// A library joined to a scope. Make one for each node; cloning is cheap and shares what it has recorded.
#[derive(Clone)]
pub struct Renderer(Arc<Shared>);

struct Shared {
    library: Library,
    scope: Scope,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    names: HashMap<Box<str>, Value>,
    /// What the context or this crate gave for a name, whether or not a macro hides it.
    members: HashMap<Box<str>, Value>,
    called: IndexMap<usize, Macro>,
    results: HashMap<String, Value>,
    messages: Vec<(LogLevel, String)>,
}

impl Renderer {
    /// The name of the [`Renderer::result`] that holds the SQL given to `write`, for `target/run`.
    pub const WRITTEN: &str = "written sql";

    pub(crate) fn new(library: Library, scope: Scope) -> Self {
        Self(Arc::new(Shared { library, scope, record: Mutex::default() }))
    }

    pub fn render(&self, template: &Template) -> Result<String> {
        self.guarded(|| run::template(self, template.program(), false)).map(|(text, _)| text)
    }

    /// Compiles and renders. Text without Jinja comes back unchanged.
    pub fn render_source(&self, source: &Source) -> Result<String> {
        if !has_jinja(source.text()) {
            return Ok(source.text().to_owned());
        }
        self.guarded(|| self.render(&Template::compile(source)?))
    }

    /// Renders a YAML value. When the whole output is one expression, the result is that expression's
    /// value, and `as_bool`, `as_number` and `as_native` convert text.
    pub fn render_native(&self, source: &Source) -> Result<Value> {
        if !has_jinja(source.text()) {
            return Ok(source.text().into());
        }
        let (text, lone) =
            self.guarded(|| run::template(self, Template::compile(source)?.program(), true))?;
        Ok(lone.unwrap_or_else(|| text.into()))
    }

    /// The macro's text, or the value that it gives to `return`.
    #[expect(clippy::needless_pass_by_value, reason = "callers build the arguments in place")]
    pub fn call(&self, callee: &Macro, args: Args) -> Result<Value> {
        self.guarded(|| self.invoke(callee, &args, None))
    }

    /// What `name` means in a template.
    pub fn lookup(&self, name: &str) -> Option<Value> {
        if let Some(known) = self.0.record.lock().names.get(name) {
            return Some(known.clone());
        }
        // These hold the renderer, which would never be freed if it held them.
        if let Some(names) = context::names(self, name) {
            return Some(names);
        }
        let nearby = || {
            let find = |called: Macro| self.library().find_in(called.package(), name).cloned();
            self.called_while_parsing().into_iter().find_map(find).map(value::object)
        };
        let found = self.macro_or_package(name).or_else(|| self.member(name)).or_else(nearby)?;
        self.0.record.lock().names.insert(name.into(), found.clone());
        Some(found)
    }

    /// Gives `name` a new meaning for the rest of this renderer's work.
    pub(crate) fn define(&self, name: &str, value: Value) {
        self.0.record.lock().names.insert(name.into(), value);
    }

    /// The unique ids of the macros called so far, directly or not, in the order of their first calls.
    pub fn macros_called(&self) -> Vec<String> {
        self.0.record.lock().called.values().map(Macro::unique_id).collect()
    }

    /// The macros whose packages are in view without a prefix. dbt parses a generic test that way, and
    /// packages have come to rely on it.
    pub(crate) fn called_while_parsing(&self) -> Vec<Macro> {
        if self.is_parsing() {
            self.0.record.lock().called.values().rev().cloned().collect()
        } else {
            Vec::new()
        }
    }

    /// Takes the messages logged so far by a renderer that has no database.
    pub fn messages(&self) -> Vec<(LogLevel, String)> {
        std::mem::take(&mut self.0.record.lock().messages)
    }

    /// What `load_result(name)` gives. A materialization leaves its result under `main`.
    pub fn result(&self, name: &str) -> Option<Value> {
        self.0.record.lock().results.get(name).cloned()
    }

    pub fn library(&self) -> &Library {
        &self.0.library
    }

    pub fn scope(&self) -> &Scope {
        &self.0.scope
    }

    fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        limits::metered(work).map_err(|mut error| {
            if let Some(place) = error.place.as_mut().filter(|_| self.scope().allow_secrets) {
                place.excerpt = None;
            }
            error
        })
    }

    fn macro_or_package(&self, name: &str) -> Option<Value> {
        let library = self.library();
        let find = |package| library.find_in(package, name).cloned().map(value::object);
        find(&self.scope().package)
            .or_else(|| find(library.root()))
            .or_else(|| context::package(library, name))
            .or_else(|| find(BUILT_IN_PACKAGE))
    }

    pub(crate) fn member(&self, name: &str) -> Option<Value> {
        if let Some(known) = self.0.record.lock().members.get(name) {
            return Some(known.clone());
        }
        let scope = self.scope();
        let fixed = scope.overrides.get(name).cloned();
        let found = fixed.or_else(|| scope.context.get(name)).or_else(|| context::global(scope, name))?;
        self.0.record.lock().members.insert(name.into(), found.clone());
        Some(found)
    }

    pub(crate) fn invoke(&self, callee: &Macro, args: &Args, from: Option<&Call>) -> Result<Value> {
        self.0.record.lock().called.entry(callee.identity()).or_insert_with(|| callee.clone());
        if let Some(fixed) = self.fixed_result(callee) {
            return Ok(fixed.clone());
        }
        let program = callee.program()?;
        let bound = program.signature(Program::MAIN).bind(args);
        let values = bound.map_err(|error| error.context(format!("in the call of `{}`", callee.name())))?;
        run::macro_body(self, program, values).map_err(|error| with_chain_link(error, callee, from))
    }

    fn fixed_result(&self, callee: &Macro) -> Option<&Value> {
        let overrides = Some(&self.scope().overrides).filter(|overrides| !overrides.is_empty())?;
        overrides.get(&format!("{}.{}", callee.package(), callee.name())).or_else(|| {
            let visible = self.library().find(&self.scope().package, callee.name())?;
            overrides.get(callee.name()).filter(|_| visible.identity() == callee.identity())
        })
    }

    pub(crate) fn is_parsing(&self) -> bool {
        self.scope().mode == Mode::Parse
    }

    pub(crate) fn database(&self) -> Result<&dyn Database> {
        self.scope().database.as_deref().ok_or_else(|| {
            Diagnostic::new("this template queries the database, but there is no connection here")
                .hint("move the query into a model, a hook or an operation")
        })
    }

    pub(crate) fn log(&self, level: LogLevel, message: &str) -> Result<()> {
        let message = tidemark_diagnostic::secrets::mask(message);
        if let Some(database) = &self.scope().database {
            return database.log(level, &message);
        }
        self.0.record.lock().messages.push((level, message.into_owned()));
        Ok(())
    }

    pub(crate) fn store_result(&self, name: &str, result: Value) {
        self.0.record.lock().results.insert(name.to_owned(), result);
    }
}

/// Names the macro that an error passed through. A recursion is listed once, and built-in macros, whose
/// text the user cannot open, not at all.
fn with_chain_link(error: Diagnostic, callee: &Macro, from: Option<&Call>) -> Diagnostic {
    if callee.is_built_in() {
        return error;
    }
    let site = from.map_or_default(|call| format!(", called at {}", call.place()));
    let link = format!("in macro `{}.{}`{site}", callee.package(), callee.name());
    if error.notes.contains(&link) { error } else { error.note(link) }
}
