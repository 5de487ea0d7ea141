//! Compiles nodes, renders text and calls macros.

use std::collections::HashSet;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Args, Macro, Renderer, Source, Value, has_jinja, value};

use super::ctes::inject;
use crate::context::RunContext;
use crate::{Compiled, Cte, GenericTest, Node, NodeId, NodeKind, Project, Reference, Runtime};

impl Project {
    /// The invocation that parsing saw: its id, start and flags.
    pub fn runtime(&self) -> Runtime {
        self.globals().runtime.clone()
    }

    /// The SQL of a node that [`Node::has_code`]. A data test gives the query for its failing rows.
    pub fn compile(&self, node: &Node, runtime: &Runtime) -> Result<Compiled> {
        let (sql, context) = self.render_code(node, runtime)?;
        self.with_ctes(sql, &context)
    }

    /// Renders a hook, a query comment or other text as `node` would, or as the root project would.
    ///
    /// Ephemeral models that it reads are injected, so this also serves `show --inline`.
    pub fn render(&self, node: Option<&Node>, text: &str, runtime: &Runtime) -> Result<String> {
        if !has_jinja(text) {
            return Ok(text.into());
        }
        let origin = node.map_or_else(|| "inline SQL".into(), |node| format!("SQL of `{}`", node.label()));
        let context = Arc::new(RunContext::new(self, node, runtime));
        let sql = context.renderer().render_source(&Source::new(origin, text))?;
        Ok(self.with_ctes(sql, &context)?.sql)
    }

    /// Calls `name` or `package.name` with positional and named arguments.
    pub fn call_macro(
        &self,
        node: Option<&Node>,
        name: &str,
        positional: Vec<Value>,
        named: Vec<(String, Value)>,
        runtime: &Runtime,
    ) -> Result<Value> {
        let named = named.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let called = self.find_macro(node.map_or(self.name(), |node| &node.package), name)?;
        // An operation reads the vars of the package that defines it.
        let mut context = RunContext::new(self, node, runtime);
        if node.is_none() && !called.is_built_in() {
            context.package = called.package().into();
        }
        Arc::new(context).renderer().call(called, Args { positional, named })
    }

    /// For several calls that share one context, such as those of a custom materialization.
    pub fn renderer(&self, node: Option<&Node>, runtime: &Runtime) -> Renderer {
        Arc::new(RunContext::new(self, node, runtime)).renderer()
    }

    /// A name without a package is looked for as a template would, and then in every package.
    fn find_macro(&self, from_package: &str, name: &str) -> Result<&Macro> {
        let library = self.library();
        let found = match name.split_once('.') {
            Some((package, name)) => library.find_in(package, name),
            None => library
                .find(from_package, name)
                .or_else(|| self.packages().iter().find_map(|package| library.find_in(&package.name, name))),
        };
        found.ok_or_else(|| {
            let known = self.macros().iter().map(|known| known.name.as_str());
            Diagnostic::new(format!("there is no macro named `{name}`")).suggest(name, known)
        })
    }

    fn render_code(&self, node: &Node, runtime: &Runtime) -> Result<(String, Arc<RunContext>)> {
        node.require_sql()?;
        let checks_parents = node.kind != NodeKind::Operation;
        let context = Arc::new(RunContext { checks_parents, ..RunContext::new(self, Some(node), runtime) });
        let renderer = context.renderer();
        let sql = match node.generic_test() {
            Some(test) => self.render_test(node, test, &renderer),
            None => renderer.render_source(&node.jinja()),
        };
        Ok((sql.map_err(|error| error.or_at(|| node.place()))?, context))
    }

    fn render_test(&self, node: &Node, test: &GenericTest, renderer: &Renderer) -> Result<String> {
        let called = test.find_macro(self.library(), &node.package)?;
        value::to_text(&renderer.call(called, test.arguments(node, renderer)?)?)
    }

    fn with_ctes(&self, sql: String, context: &RunContext) -> Result<Compiled> {
        if context.ctes.lock().is_empty() {
            return Ok(Compiled { sql, ctes: Vec::new() });
        }
        let mut ctes = Vec::new();
        self.collect_ctes(context, &for_ephemeral_models(&context.runtime), &mut HashSet::new(), &mut ctes)?;
        Ok(Compiled { sql: inject(&sql, &ctes), ctes })
    }

    fn collect_ctes(
        &self,
        context: &RunContext,
        runtime: &Runtime,
        seen: &mut HashSet<NodeId>,
        ctes: &mut Vec<Cte>,
    ) -> Result<()> {
        let wanted = std::mem::take(&mut *context.ctes.lock());
        for (id, query) in wanted {
            if !seen.insert(id) {
                continue;
            }
            let node = self.node(id);
            let sql = if let Some(query) = query {
                query
            } else {
                let (sql, inner) = self.render_code(node, runtime)?;
                self.collect_ctes(&inner, runtime, seen, ctes)?;
                sql
            };
            ctes.push(Cte { node: id, name: format!("__dbt__cte__{}", node.cte_suffix()), sql });
        }
        Ok(())
    }
}

/// An ephemeral model has its own `this`, and reads its parents whole even when its reader is a batch.
fn for_ephemeral_models(runtime: &Runtime) -> Runtime {
    let mut inner = runtime.clone();
    inner.names.clear();
    if let (Some(_), Some(decide)) = (inner.batch.take(), inner.references.clone()) {
        inner.references = Some(Arc::new(move |node| Ok(Reference { filter: None, ..decide(node)? })));
    }
    inner
}
