//! The `from` clause: tables, subqueries, set-returning functions and joins.

use sqlparser::ast::{JoinConstraint, JoinOperator, TableAlias, TableFactor, TableWithJoins};

use crate::expression::{read_by, trace_expression};
use crate::query::{aliased, trace_query};
use crate::scope::{Context, Scope, Tables, folded, name_parts};
use crate::shape::{Derivation, Shape};

pub(crate) fn trace_from(from: &[TableWithJoins], context: Context) -> Tables {
    let mut tables = Tables::default();
    for item in from {
        let joined = trace_joins(item, &tables, context);
        tables.append(joined);
    }
    tables
}

/// `before` holds the tables to the left, which lateral items may read.
fn trace_joins(item: &TableWithJoins, before: &Tables, context: Context) -> Tables {
    let mut left = trace_factor(&item.relation, before, context);
    for join in &item.joins {
        let mut visible = before.clone();
        visible.append(left.clone());
        let right = trace_factor(&join.relation, &visible, context);
        left = joined(left, right, &join.join_operator);
    }
    left
}

/// The side that supplies the values of a column merged by `using`.
#[derive(Clone, Copy)]
enum Kept {
    Left,
    Right,
    Both,
}

fn joined(mut left: Tables, right: Tables, operator: &JoinOperator) -> Tables {
    let (constraint, kept) = match operator {
        JoinOperator::Left(constraint) | JoinOperator::LeftOuter(constraint) => (constraint, Kept::Left),
        JoinOperator::Right(constraint) | JoinOperator::RightOuter(constraint) => (constraint, Kept::Right),
        JoinOperator::Join(constraint)
        | JoinOperator::Inner(constraint)
        | JoinOperator::FullOuter(constraint) => (constraint, Kept::Both),
        _ => (&JoinConstraint::None, Kept::Both),
    };
    left.named.extend(right.named);
    let names: Vec<String> = match constraint {
        JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
            names.iter().flat_map(name_parts).collect()
        }
        JoinConstraint::Natural if left.star.is_complete() && right.star.is_complete() => {
            let names = left.star.columns().iter().map(|column| column.name.clone());
            names.filter(|name| right.star.lists(name)).collect()
        }
        JoinConstraint::Natural => {
            left.star = Shape::unknown("a natural join has an input whose columns are not known");
            return left;
        }
        JoinConstraint::On(_) | JoinConstraint::None => Vec::new(),
    };
    let mut star = Shape::default();
    for name in &names {
        let of = |side: &Shape| {
            side.derive(name).unwrap_or_else(|| Derivation::unknown(format!("a joined input lacks {name}")))
        };
        let mut merged = of(if matches!(kept, Kept::Right) { &right.star } else { &left.star });
        if matches!(kept, Kept::Both) {
            merged.absorb(of(&right.star));
        }
        star.push(name.clone(), merged);
    }
    if let JoinConstraint::UsingAlias(_, alias) = constraint {
        left.named.push((vec![folded(alias)], star.clone()));
    }
    star.append(left.star.without(&names));
    star.append(right.star.without(&names));
    Tables { named: left.named, star }
}

fn trace_factor(factor: &TableFactor, before: &Tables, context: Context) -> Tables {
    let lateral = Scope { context, tables: before, windows: &[] };
    match factor {
        TableFactor::Table { name, alias, args: None, .. } => {
            let parts = name_parts(name);
            let shape = context.relation(&parts);
            named(shape, alias.as_ref(), parts)
        }
        TableFactor::Derived { lateral: is_lateral, subquery, alias, .. } => {
            let shape = trace_query(subquery, if *is_lateral { lateral.inner() } else { context });
            named(shape, alias.as_ref(), Vec::new())
        }
        TableFactor::NestedJoin { table_with_joins, alias } => {
            let tables = trace_joins(table_with_joins, before, context);
            if alias.is_some() { named(tables.star, alias.as_ref(), Vec::new()) } else { tables }
        }
        TableFactor::Table { name, alias, args: Some(args), with_ordinality, .. } => {
            let name = name_parts(name).pop().unwrap_or_default();
            function(name, read_by(&args.args, &lateral), *with_ordinality, alias.as_ref())
        }
        TableFactor::Function { name, args, with_ordinality, alias, .. } => {
            let name = name_parts(name).pop().unwrap_or_default();
            function(name, read_by(args, &lateral), *with_ordinality, alias.as_ref())
        }
        TableFactor::UNNEST { alias, array_exprs, with_ordinality, .. } => {
            let only = alias.as_ref().filter(|_| array_exprs.len() == 1);
            let name = only.map_or_else(|| "unnest".to_owned(), |alias| folded(&alias.name));
            let mut shape = Shape::default();
            for array in array_exprs {
                shape
                    .push(name.clone(), Derivation { unchanged: false, ..trace_expression(array, &lateral) });
            }
            if *with_ordinality {
                shape.push(ORDINALITY.to_owned(), shape.whole_row());
            }
            named(shape, alias.as_ref(), vec![name])
        }
        _ => Tables::single(Vec::new(), Shape::unknown("this kind of table expression is not traced")),
    }
}

const ORDINALITY: &str = "ordinality";

fn named(shape: Shape, alias: Option<&TableAlias>, own_name: Vec<String>) -> Tables {
    match alias {
        Some(alias) => Tables::single(vec![folded(&alias.name)], aliased(shape, alias)),
        None => Tables::single(own_name, shape),
    }
}

/// A set-returning function, each of whose columns is made from all of its arguments.
fn function(name: String, mut arguments: Derivation, ordinality: bool, alias: Option<&TableAlias>) -> Tables {
    let table = alias.map_or_else(|| name.clone(), |alias| folded(&alias.name));
    let declared = alias.map_or_default(|alias| alias.columns.as_slice());
    let mut names: Vec<String> = match name.strip_prefix("jsonb_").or_else(|| name.strip_prefix("json_")) {
        Some("each" | "each_text") => vec!["key".to_owned(), "value".to_owned()],
        Some("array_elements" | "array_elements_text") => vec!["value".to_owned()],
        Some("object_keys" | "path_query") => vec![table],
        Some("to_record" | "to_recordset") => declared.iter().map(|column| folded(&column.name)).collect(),
        None if ONE_COLUMN_FUNCTIONS.contains(&name.as_str()) => vec![table],
        _ => {
            arguments.absorb(Derivation::unknown(format!("the function {name} may read other tables")));
            return named(Shape::made_from(arguments), alias, vec![name]);
        }
    };
    names.extend(ordinality.then(|| ORDINALITY.to_owned()));
    let mut shape = Shape::default();
    for column in names {
        shape.push(column, arguments.clone());
    }
    named(shape, alias, vec![name])
}

const ONE_COLUMN_FUNCTIONS: [&str; 6] = [
    "generate_series",
    "generate_subscripts",
    "regexp_matches",
    "regexp_split_to_table",
    "string_to_table",
    "unnest",
];
