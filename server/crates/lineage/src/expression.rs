//! The columns that an expression reads, and the name that PostgreSQL gives its result.

use std::ops::ControlFlow;

use sqlparser::ast::{
    AccessExpr, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, NamedWindowExpr,
    Query, SelectItem, SetExpr, ValueWithSpan, Visit, Visitor, WindowType,
};

use crate::query::trace_query;
use crate::scope::{Scope, folded, name_parts};
use crate::shape::Derivation;

pub(crate) fn trace_expression(expr: &Expr, scope: &Scope) -> Derivation {
    match (expr, column_reference(expr)) {
        (_, Some(parts)) => scope.column(&parts),
        (Expr::Nested(inner), None) => trace_expression(inner, scope),
        _ => read_by(expr, scope),
    }
}

/// A value computed from every column that `node` mentions.
pub(crate) fn read_by(node: &impl Visit, scope: &Scope) -> Derivation {
    let mut reader =
        Reader { scope, found: Derivation::default(), depth: 0, labels: Vec::new(), windows: Vec::new() };
    let ControlFlow::Continue(()) = node.visit(&mut reader);
    reader.found
}

fn column_reference(expr: &Expr) -> Option<Vec<String>> {
    match expr {
        Expr::Identifier(ident) if !is_session_value(ident) => Some(vec![folded(ident)]),
        Expr::CompoundIdentifier(parts) => Some(parts.iter().map(folded).collect()),
        _ => None,
    }
}

fn is_session_value(ident: &Ident) -> bool {
    ident.quote_style.is_none() && matches!(folded(ident).as_str(), "current_schema" | "current_role")
}

struct Reader<'a> {
    scope: &'a Scope<'a>,
    found: Derivation,
    /// How many subqueries deep the visit is. Each is traced in its own scope, on the way in.
    depth: usize,
    /// Identifiers that are not columns of their own: field names and the names of arguments.
    labels: Vec<*const Expr>,
    windows: Vec<String>,
}

impl Reader<'_> {
    /// `orders.tags[1]` arrives as a root and a chain, whose leading names spell the column.
    fn field_access(&mut self, root: &Expr, chain: &[AccessExpr]) {
        let field = |access: &AccessExpr| match access {
            AccessExpr::Dot(name) => column_reference(name),
            AccessExpr::Subscript(_) => None,
        };
        if let Some(mut parts) = column_reference(root) {
            parts.extend(chain.iter().map_while(field).flatten());
            self.found.absorb(self.scope.column(&parts));
            self.labels.push(root);
        }
        for access in chain {
            if let AccessExpr::Dot(name) = access {
                self.labels.push(name);
            }
        }
    }

    fn function(&mut self, function: &Function) {
        self.found.functions.extend(name_parts(&function.name).pop());
        if let FunctionArguments::List(list) = &function.args {
            for argument in &list.args {
                match argument {
                    FunctionArg::ExprNamed { name, .. } => self.labels.push(name),
                    FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(table)) => {
                        self.found.absorb(self.scope.table(&name_parts(table)).whole_row());
                    }
                    _ => {}
                }
            }
        }
        match &function.over {
            Some(WindowType::NamedWindow(name)) => self.window(Some(name)),
            Some(WindowType::WindowSpec(spec)) => self.window(spec.window_name.as_ref()),
            None => {}
        }
    }

    fn window(&mut self, name: Option<&Ident>) {
        let Some(name) = name.map(folded).filter(|name| !self.windows.contains(name)) else { return };
        let definition = self.scope.windows.iter().find(|window| folded(&window.0) == name);
        self.windows.push(name);
        match definition.map(|window| &window.1) {
            Some(NamedWindowExpr::NamedWindow(base)) => self.window(Some(base)),
            Some(NamedWindowExpr::WindowSpec(spec)) => {
                let ControlFlow::Continue(()) = spec.visit(self);
                self.window(spec.window_name.as_ref());
            }
            None => {}
        }
    }
}

impl Visitor for Reader<'_> {
    type Break = !;

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<!> {
        if self.depth == 0 {
            self.found.absorb(trace_query(query, self.scope.inner()).whole_row());
        }
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<!> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<!> {
        if self.depth == 0 && !self.labels.contains(&std::ptr::from_ref(expr)) {
            match expr {
                Expr::CompoundFieldAccess { root, access_chain } => self.field_access(root, access_chain),
                Expr::Function(function) => self.function(function),
                Expr::QualifiedWildcard(table, _) => {
                    self.found.absorb(self.scope.table(&name_parts(table)).whole_row());
                }
                _ => {
                    if let Some(parts) = column_reference(expr) {
                        self.found.absorb(self.scope.column(&parts));
                    }
                }
            }
        }
        // The select list of an `exists` is never read.
        self.depth += usize::from(matches!(expr, Expr::Exists { .. }));
        ControlFlow::Continue(())
    }

    fn pre_visit_value(&mut self, value: &ValueWithSpan) -> ControlFlow<!> {
        if self.depth == 0 {
            self.found.literals.insert(value.to_string());
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &Expr) -> ControlFlow<!> {
        self.depth -= usize::from(matches!(expr, Expr::Exists { .. }));
        ControlFlow::Continue(())
    }
}

/// The name of a select item that has no alias.
pub(crate) fn output_name(expr: &Expr) -> String {
    own_name(expr).unwrap_or_else(|| match expr {
        Expr::Case { .. } => "case".to_owned(),
        Expr::Cast { data_type, .. } => data_type.to_string().to_ascii_lowercase(),
        _ => "?column?".to_owned(),
    })
}

fn own_name(expr: &Expr) -> Option<String> {
    let keyword = match expr {
        Expr::Identifier(ident) => return Some(folded(ident)),
        Expr::CompoundIdentifier(parts) => return parts.last().map(folded),
        Expr::Function(function) => return name_parts(&function.name).pop(),
        Expr::Nested(inner) | Expr::Cast { expr: inner, .. } | Expr::Collate { expr: inner, .. } => {
            return own_name(inner);
        }
        Expr::Case { else_result, .. } => return own_name(else_result.as_deref()?),
        Expr::CompoundFieldAccess { root, access_chain } => {
            let field = access_chain.iter().rev().find_map(|access| match access {
                AccessExpr::Dot(name) => Some(name),
                AccessExpr::Subscript(_) => None,
            });
            return own_name(field.unwrap_or(root));
        }
        Expr::Subquery(query) => {
            let SetExpr::Select(select) = &*query.body else { return None };
            return match select.projection.first()? {
                SelectItem::UnnamedExpr(inner) => own_name(inner),
                SelectItem::ExprWithAlias { alias, .. } => Some(folded(alias)),
                _ => None,
            };
        }
        Expr::Array(_) => "array",
        Expr::AtTimeZone { .. } => "timezone",
        Expr::Ceil { .. } => "ceil",
        Expr::Exists { .. } => "exists",
        Expr::Extract { .. } => "extract",
        Expr::Floor { .. } => "floor",
        Expr::Position { .. } => "position",
        Expr::Substring { shorthand: true, .. } => "substr",
        Expr::Substring { .. } => "substring",
        Expr::Trim { trim_where: None, .. } => "btrim",
        _ => return None,
    };
    Some(keyword.to_owned())
}
