//! Reads text such as `[1, 'a']` as a value, without running anything.

use minijinja::Value;
use minijinja::machinery::{self, ast};

use super::rewrite::MAX_CHAIN;
use crate::value::{self, Arithmetic};

pub(crate) fn parse_literal(text: &str) -> Option<Value> {
    let operators =
        text.matches(|letter: char| !letter.is_alphanumeric() && !",:'\"_".contains(letter)).count();
    literal(&(operators <= MAX_CHAIN).then(|| machinery::parse_expr(text.trim()))?.ok()?)
}

fn literal(expression: &ast::Expr) -> Option<Value> {
    let all = |items: &[ast::Expr]| items.iter().map(literal).collect::<Option<Vec<_>>>();
    match expression {
        ast::Expr::Const(constant) => Some(constant.value.clone()),
        ast::Expr::List(list) => all(&list.items).map(value::list),
        ast::Expr::Tuple(tuple) => all(&tuple.items).map(value::tuple),
        ast::Expr::Map(map) => value::checked_dict(all(&map.keys)?.into_iter().zip(all(&map.values)?)).ok(),
        ast::Expr::UnaryOp(unary) if matches!(unary.op, ast::UnaryOpKind::Neg) => {
            Arithmetic::Multiply.apply_to_numbers(&literal(&unary.expr)?, &(-1).into()).ok()
        }
        _ => None,
    }
}
