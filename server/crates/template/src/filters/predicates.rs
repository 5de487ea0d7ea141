//! The tests that follow `is`.

use minijinja::Value;
use minijinja::value::ValueKind;
use tidemark_diagnostic::Result;

use super::Test;
use crate::Call;
use crate::value::{self, Arithmetic, Comparison, Flavor, Number, Object, Sequence, Set, as_object};

pub(super) const TESTS: &[(&str, Test)] = &[
    ("none", |value, _| Ok(value.is_none())),
    ("defined", |value, _| Ok(!value.is_undefined())),
    ("undefined", |value, _| Ok(value.is_undefined())),
    ("string", |value, _| Ok(value.as_str().is_some())),
    ("mapping", |value, _| Ok(as_object(value).is_some_and(Object::is_mapping))),
    ("iterable", |value, _| Ok(value::length(value).is_ok())),
    ("sequence", |value, _| Ok(is_sequence(value))),
    ("callable", |value, _| Ok(value.is_undefined() || as_object(value).is_some_and(Object::is_callable))),
    ("number", |value, _| Ok(Number::of(value).is_some())),
    ("integer", |value, _| Ok(value.is_integer())),
    ("float", |value, _| Ok(value.is_number() && !value.is_integer())),
    ("boolean", |value, _| Ok(value.kind() == ValueKind::Bool)),
    ("true", |value, _| Ok(value.kind() == ValueKind::Bool && value.is_true())),
    ("false", |value, _| Ok(value.kind() == ValueKind::Bool && !value.is_true())),
    ("even", |value, _| leaves(value, &2.into(), 0)),
    ("odd", |value, _| leaves(value, &2.into(), 1)),
    ("divisibleby", |value, call| leaves(value, call.only("num")?.required()?, 0)),
    ("lower", |value, call| has_case(value, "islower", call)),
    ("upper", |value, call| has_case(value, "isupper", call)),
    ("escaped", |_, _| Ok(false)),
    ("filter", |value, _| Ok(value.as_str().is_some_and(|name| super::filter(name).is_ok()))),
    ("test", |value, _| Ok(value.as_str().is_some_and(|name| super::test(name).is_ok()))),
    ("sameas", |value, call| Ok(is_same(value, call.only("other")?.required()?))),
    ("in", |value, call| compare(Comparison::In, value, call)),
    ("equalto eq ==", |value, call| compare(Comparison::Equal, value, call)),
    ("ne !=", |value, call| compare(Comparison::NotEqual, value, call)),
    ("lessthan lt <", |value, call| compare(Comparison::Less, value, call)),
    ("le <=", |value, call| compare(Comparison::AtMost, value, call)),
    ("greaterthan gt >", |value, call| compare(Comparison::Greater, value, call)),
    ("ge >=", |value, call| compare(Comparison::AtLeast, value, call)),
];

/// Jinja asks for a length and for indexing, which a dict and an undefined value have too.
fn is_sequence(value: &Value) -> bool {
    let flavor = value::downcast::<Sequence>(value).map(Sequence::flavor);
    let is_indexed = matches!(flavor, None | Some(Flavor::List | Flavor::Tuple | Flavor::View("range")));
    is_indexed && value::downcast::<Set>(value).is_none() && value::length(value).is_ok()
}

fn is_same(left: &Value, right: &Value) -> bool {
    match (as_object(left), as_object(right)) {
        (Some(first), Some(second)) => std::ptr::addr_eq(first, second),
        _ => value::type_name(left) == value::type_name(right) && value::equals(left, right),
    }
}

fn leaves(number: &Value, divisor: &Value, remainder: i64) -> Result<bool> {
    Ok(value::equals(&Arithmetic::Remainder.apply_to_numbers(number, divisor)?, &remainder.into()))
}

fn has_case(value: &Value, method: &str, call: &Call) -> Result<bool> {
    Ok(value::call_method(&value::to_text(value)?.into(), method, call)?
        .is_some_and(|answer| answer.is_true()))
}

fn compare(comparison: Comparison, value: &Value, call: &Call) -> Result<bool> {
    comparison.holds(value, call.only("other")?.required()?)
}
