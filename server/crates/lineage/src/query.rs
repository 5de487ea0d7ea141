//! Queries: `with`, set operations, `values` and select lists.

use sqlparser::ast::{
    Cte, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, SetOperator, TableAlias, Values,
};

use crate::expression::{output_name, trace_expression};
use crate::from::trace_from;
use crate::scope::{Context, Ctes, Scope, Tables, folded, name_parts};
use crate::shape::Shape;

pub(crate) fn trace_query(query: &Query, context: Context) -> Shape {
    let mut shapes: Vec<(String, Shape)> = Vec::new();
    if let Some(with) = &query.with {
        if with.recursive {
            // Under `recursive` a name may be used before it is defined, and must not be taken for a table.
            let ahead = Shape::unknown("a recursive query refers to a later part of its `with`");
            shapes.extend(with.cte_tables.iter().map(|cte| (folded(&cte.alias.name), ahead.clone())));
        }
        for cte in &with.cte_tables {
            let ctes = Ctes { shapes: &shapes, outer: context.ctes };
            let context = Context { ctes: Some(&ctes), ..context };
            let shape = if with.recursive {
                trace_recursive(cte, context)
            } else {
                aliased(trace_query(&cte.query, context), &cte.alias)
            };
            shapes.push((folded(&cte.alias.name), shape));
        }
    }
    let ctes = Ctes { shapes: &shapes, outer: context.ctes };
    trace_body(&query.body, Context { ctes: Some(&ctes), ..context })
}

pub(crate) fn aliased(shape: Shape, alias: &TableAlias) -> Shape {
    shape.renamed(alias.columns.iter().map(|column| folded(&column.name)).collect())
}

/// Feeds a recursive query its own result until that stops growing.
fn trace_recursive(cte: &Cte, context: Context) -> Shape {
    let mut anchor = (*cte.query).clone();
    if let SetExpr::SetOperation { left, .. } = &*cte.query.body {
        anchor.body.clone_from(left);
    }
    let mut shape = aliased(trace_query(&anchor, context), &cte.alias);
    // Each round carries a source at least one column further.
    for _ in 0..=shape.columns().len() {
        let shapes = [(folded(&cte.alias.name), shape.clone())];
        let ctes = Ctes { shapes: &shapes, outer: context.ctes };
        let next = aliased(trace_query(&cte.query, Context { ctes: Some(&ctes), ..context }), &cte.alias);
        if next == shape {
            break;
        }
        shape = next;
    }
    shape
}

fn trace_body(mut body: &SetExpr, context: Context) -> Shape {
    // Generated unions have thousands of branches, so the chain is walked without recursion.
    let mut branches = Vec::new();
    while let SetExpr::SetOperation { left, op, right, .. } = body {
        if matches!(op, SetOperator::Union | SetOperator::Intersect) {
            branches.push(right);
        }
        body = left;
    }
    let mut shape = match body {
        SetExpr::Select(select) => trace_select(select, context),
        SetExpr::Query(query) => trace_query(query, context),
        SetExpr::Values(values) => trace_values(values, context),
        SetExpr::Table(table) => {
            let parts: Vec<String> = table.schema_name.iter().chain(&table.table_name).map(folded).collect();
            context.relation(&parts)
        }
        _ => Shape::unknown("the query changes data"),
    };
    for branch in branches {
        shape.unite(&trace_body(branch, context));
    }
    shape
}

fn trace_values(values: &Values, context: Context) -> Shape {
    let scope = Scope { context, tables: &Tables::default(), windows: &[] };
    let rows = values.rows.iter().map(|row| {
        let mut shape = Shape::default();
        for (number, value) in (1_usize..).zip(&row.content) {
            shape.push(format!("column{number}"), trace_expression(value, &scope));
        }
        shape
    });
    rows.reduce(|mut all, row| {
        all.unite(&row);
        all
    })
    .unwrap_or_default()
}

fn trace_select(select: &Select, context: Context) -> Shape {
    let tables = trace_from(&select.from, context);
    let scope = Scope { context, tables: &tables, windows: &select.named_window };
    let mut shape = Shape::default();
    for item in &select.projection {
        match item {
            SelectItem::UnnamedExpr(expr) => shape.push(output_name(expr), trace_expression(expr, &scope)),
            SelectItem::ExprWithAlias { expr, alias } => {
                shape.push(folded(alias), trace_expression(expr, &scope));
            }
            SelectItem::Wildcard(_) => shape.append(tables.star.clone()),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                shape.append(scope.table(&name_parts(name)));
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::Expr(record), _) => {
                let mut fields = trace_expression(record, &scope);
                fields.unchanged = false;
                shape.append(Shape::made_from(fields));
            }
            SelectItem::ExprWithAliases { .. } => shape.append(Shape::unknown("the SQL is not PostgreSQL's")),
        }
    }
    shape
}
