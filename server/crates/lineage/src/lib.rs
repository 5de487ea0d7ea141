//! Column lineage of one PostgreSQL query: which input columns each output column is made from.
//!
//! The crate knows no project and no database. The caller says what it knows of each relation that the
//! query reads, and whatever cannot be proved from that is reported as unknown.

mod expression;
mod from;
mod query;
mod scope;
mod shape;

use sqlparser::ast::Statement;
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;

pub use shape::{Column, Derivation, Input, Shape, Source};

/// Generated SQL nests far deeper than the parser's default allows.
const NESTING_LIMIT: usize = 256;

/// Looks up a relation by its name as written, one part an item, with unquoted parts in lower case.
pub type Inputs<'a> = &'a dyn Fn(&[String]) -> Input;

/// Traces every output column of `sql`. SQL that cannot be read gives a shape that is unknown throughout.
pub fn trace(sql: &str, inputs: Inputs) -> Shape {
    let statements = Parser::new(&PostgreSqlDialect {})
        .with_recursion_limit(NESTING_LIMIT)
        .try_with_sql(sql)
        .and_then(|mut parser| parser.parse_statements());
    match statements.as_deref() {
        Ok([Statement::Query(query)]) => query::trace_query(query, scope::Context::new(inputs)),
        Ok(_) => Shape::unknown("the SQL is not a single query"),
        Err(error) => Shape::unknown(format!("the SQL could not be read ({error})")),
    }
}
