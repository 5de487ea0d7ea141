//! Looking inside values: attributes, items, slices, iteration and calls.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, ObjectRepr};
use tidemark_diagnostic::{Diagnostic, Result};

use super::{Flavor, Sequence, as_integer, as_object, downcast, function, number, string, type_name};
use crate::{Call, limits};

/// `value.name`
pub fn attribute(value: &Value, name: &str) -> Option<Value> {
    let Some(object) = as_object(value) else {
        return if is_loop(value) { value.get_attr(name).ok() } else { bound_method(value, name) };
    };
    object.attribute(name).or_else(|| object.item(&name.into())).or_else(|| bound_method(value, name))
}

fn bound_method(owner: &Value, name: &str) -> Option<Value> {
    let names = if owner.as_str().is_some() { string::METHODS } else { as_object(owner)?.method_names() };
    let name = *names.iter().find(|known| **known == name)?;
    let owner = owner.clone();
    Some(function(name, move |call| Ok(own_method(&owner, name, call)?.unwrap_or_default())))
}

/// `value[key]`
pub(crate) fn item(value: &Value, key: &Value) -> Option<Value> {
    if let (Some(text), Some(_)) = (value.as_str(), as_integer(key)) {
        return text.chars().nth(position(key, text.chars().count())?).map(Value::from);
    }
    as_object(value).and_then(|object| object.item(key)).or_else(|| attribute(value, key.as_str()?))
}

/// The position that an index, which may count from the end, names among `length` items.
pub(crate) fn position(index: &Value, length: usize) -> Option<usize> {
    let index = as_integer(index)?;
    let index = if index < 0 { index + length as i128 } else { index };
    usize::try_from(index).ok().filter(|index| *index < length)
}

/// Whether this is a `for` loop's `loop`, the only object of minijinja's that a template can hold.
pub(crate) fn is_loop(value: &Value) -> bool {
    value.as_object().is_some() && as_object(value).is_none()
}

pub(crate) fn length(value: &Value) -> Result<usize> {
    let length = match value.as_str() {
        Some(text) => Some(text.chars().count()),
        None if value.is_undefined() => Some(0),
        None => as_object(value).and_then(super::Object::length),
    };
    length.ok_or_else(|| Diagnostic::new(format!("{} has no length", type_name(value))))
}

/// What a loop over the value yields.
pub fn items(value: &Value) -> Result<Vec<Value>> {
    if let Some(text) = value.as_str() {
        limits::allow_items(text.len())?;
        return Ok(text.chars().map(Value::from).collect());
    }
    match as_object(value).and_then(super::Object::items) {
        Some(items) => limits::allow_items(items.len()).map(|()| items),
        None if value.is_undefined() => Ok(Vec::new()),
        None => bail!("{} is not iterable", type_name(value)),
    }
}

/// The keys and values of a mapping.
pub fn entries(value: &Value) -> Result<Vec<(Value, Value)>> {
    if !as_object(value).is_some_and(super::Object::is_mapping) {
        bail!("expected a dict, not {}", type_name(value));
    }
    Ok(items(value)?.into_iter().map(|key| (key.clone(), item(value, &key).unwrap_or_default())).collect())
}

/// The value as minijinja can loop over it.
pub(crate) fn iterable(value: &Value) -> Result<Value> {
    match downcast::<Sequence>(value) {
        Some(_) => Ok(Value::from_object(Cursor { sequence: value.clone(), next: 0 })),
        None => items(value).map(Value::from),
    }
}

/// Reads a list by index, so that a loop sees the items appended while it runs.
#[derive(Debug, Clone)]
struct Cursor {
    sequence: Value,
    next: usize,
}

impl Iterator for Cursor {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.next += 1;
        downcast::<Sequence>(&self.sequence)?.get(self.next - 1)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = length(&self.sequence).unwrap_or_default().saturating_sub(self.next);
        (left, Some(left))
    }
}

impl minijinja::value::Object for Cursor {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Iter(Box::new(Self::clone(self)))
    }
}

/// `value[start:stop:step]`
pub(crate) fn slice(value: &Value, start: &Value, end: &Value, step: &Value) -> Result<Value> {
    let bound = |bound: &Value| match as_integer(bound) {
        None if !bound.is_none() => bail!("a slice is bounded by whole numbers, not by {}", type_name(bound)),
        number => Ok(number),
    };
    let (start, end, step) = (bound(start)?, bound(end)?, bound(step)?.unwrap_or(1));
    if step == 0 {
        bail!("a slice's step cannot be zero");
    }
    if let Some(text) = value.as_str() {
        limits::allow_items(text.len())?;
        return Ok(pick(text.chars().collect(), start, end, step).into_iter().collect::<String>().into());
    }
    if as_object(value).is_none_or(super::Object::is_mapping) {
        bail!("{} cannot be sliced", type_name(value));
    }
    let flavor = downcast::<Sequence>(value).map_or(Flavor::Tuple, Sequence::flavor);
    Ok(Sequence::value(flavor, pick(items(value)?, start, end, step)))
}

fn pick<T>(mut all: Vec<T>, start: Option<i128>, end: Option<i128>, step: i128) -> Vec<T> {
    let length = all.len() as i128;
    let place = |bound: Option<i128>, absent: i128| {
        let from_front = bound.map(|index| if index < 0 { index + length } else { index });
        // Going backwards is going forwards over the reversed items.
        let index = from_front
            .map_or(absent, |index| if step < 0 { (length - 1).saturating_sub(index) } else { index });
        usize::try_from(index.clamp(0, length)).unwrap_or_default()
    };
    if step < 0 {
        all.reverse();
    }
    let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
    all.into_iter().take(place(end, length)).skip(place(start, 0)).step_by(stride).collect()
}

pub(crate) fn call(callee: &Value, call: &Call) -> Result<Value> {
    let Some(object) = as_object(callee) else { bail!("{} cannot be called", type_name(callee)) };
    object.call(call)
}

/// `owner.name(…)`, or `None` if the owner has nothing of that name.
pub(crate) fn call_method(owner: &Value, name: &str, invocation: &Call) -> Result<Option<Value>> {
    match own_method(owner, name, invocation)? {
        Some(result) => Ok(Some(result)),
        None => attribute(owner, name).map(|callee| call(&callee, invocation)).transpose(),
    }
}

fn own_method(owner: &Value, name: &str, call: &Call) -> Result<Option<Value>> {
    match (owner.as_str(), as_object(owner)) {
        (Some(text), _) => string::method(text, name, call),
        (_, Some(object)) => object.method(name, call),
        _ => Ok(number::method(owner, name)),
    }
}
