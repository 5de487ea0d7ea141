//! Python's equality, order, membership and hashing.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use indexmap::Equivalent;
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::{Dict, Flavor, Namespace, Number, Sequence, Set, as_object, downcast, items, type_name};
use crate::limits;

#[derive(Clone, Copy)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Comparison {
    pub fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        let ordered = |test: fn(Ordering) -> bool| Ok(partial_order(left, right)?.is_some_and(test));
        match self {
            Self::Equal => Ok(equals(left, right)),
            Self::NotEqual => Ok(!equals(left, right)),
            Self::Less => ordered(Ordering::is_lt),
            Self::AtMost => ordered(Ordering::is_le),
            Self::Greater => ordered(Ordering::is_gt),
            Self::AtLeast => ordered(Ordering::is_ge),
            Self::In => contains(right, left),
            Self::NotIn => contains(right, left).map(|found| !found),
        }
    }
}

pub(crate) fn equals(left: &Value, right: &Value) -> bool {
    if let (Some(first), Some(second)) = (left.as_str(), right.as_str()) {
        return first == second;
    }
    if let (Some(first), Some(second)) = (Number::of(left), Number::of(right)) {
        return first.compare(&second) == Some(Ordering::Equal);
    }
    match (as_object(left), as_object(right)) {
        (Some(first), Some(second)) if std::ptr::addr_eq(first, second) && size_of_val(first) > 0 => true,
        (Some(first), _) => limits::deeper_value(|| Ok(first.equals(right))).unwrap_or(false),
        (_, Some(_)) => equals(right, left),
        _ => (left.is_none() && right.is_none()) || (left.is_undefined() && right.is_undefined()),
    }
}

/// `None` when the two are comparable but neither comes first, as with NaN or overlapping sets.
fn partial_order(left: &Value, right: &Value) -> Result<Option<Ordering>> {
    if let (Some(first), Some(second)) = (left.as_str(), right.as_str()) {
        return Ok(Some(first.cmp(second)));
    }
    if let (Some(first), Some(second)) = (Number::of(left), Number::of(right)) {
        return Ok(first.compare(&second));
    }
    if let (Some(first), Some(second)) = (downcast::<Set>(left), downcast::<Set>(right)) {
        return Ok(first.inclusion(second));
    }
    if downcast::<Sequence>(left).and(downcast::<Sequence>(right)).is_some() {
        let (first, second) = (items(left)?, items(right)?);
        return match first.iter().zip(&second).find(|(a, b)| !equals(a, b)) {
            Some((a, b)) => limits::deeper_value(|| partial_order(a, b)),
            None => Ok(Some(first.len().cmp(&second.len()))),
        };
    }
    as_object(left).and_then(|object| object.compare(right)).map(Some).ok_or_else(|| {
        let error = Diagnostic::new(format!("cannot compare {} with {}", type_name(left), type_name(right)));
        if left.as_str().or(right.as_str()).is_some() {
            error.hint("make a number of text with `| int`")
        } else {
            error
        }
    })
}

pub(crate) fn order(left: &Value, right: &Value) -> Result<Ordering> {
    Ok(partial_order(left, right)?.unwrap_or(Ordering::Equal))
}

/// A stable sort, which fails if two keys have no order.
pub(crate) fn sort_by_key<T>(
    all: Vec<T>,
    reverse: bool,
    key: impl Fn(&T) -> Result<Value>,
) -> Result<Vec<T>> {
    limits::spend(all.len())?;
    let keyed = all.into_iter().map(|item| Ok((key(&item)?, item))).collect::<Result<_>>()?;
    let out_of_order = if reverse { Ordering::Less } else { Ordering::Greater };
    Ok(merge_sort(keyed, out_of_order)?.into_iter().map(|(_, item)| item).collect())
}

/// The standard sort may panic when the order is not total, and it cannot stop at an error.
fn merge_sort<T>(mut front: Vec<(Value, T)>, out_of_order: Ordering) -> Result<Vec<(Value, T)>> {
    if front.len() < 2 {
        return Ok(front);
    }
    let mut merged = Vec::with_capacity(front.len());
    let mut back = merge_sort(front.split_off(front.len() / 2), out_of_order)?.into_iter().peekable();
    for item in merge_sort(front, out_of_order)? {
        while let Some(other) = back.peek()
            && order(&item.0, &other.0)? == out_of_order
        {
            merged.extend(back.next());
        }
        merged.push(item);
    }
    merged.extend(back);
    Ok(merged)
}

fn contains(collection: &Value, wanted: &Value) -> Result<bool> {
    if let Some(text) = collection.as_str() {
        let Some(part) = wanted.as_str() else {
            bail!("only text can be in text, not {}", type_name(wanted))
        };
        limits::allow_text(text.len())?;
        return Ok(text.contains(part));
    }
    match as_object(collection).and_then(|object| object.contains(wanted)) {
        Some(found) => Ok(found),
        None => Ok(items(collection)?.iter().any(|item| equals(item, wanted))),
    }
}

/// A dict's key or a set's member.
#[derive(Clone)]
pub(crate) struct Key(pub Value);

impl Key {
    /// Refuses a value that can change, as Python does.
    pub fn checked(value: Value) -> Result<Self> {
        let sequence = downcast::<Sequence>(&value);
        let is_list = sequence.is_some_and(|sequence| sequence.flavor() == Flavor::List);
        if is_list || downcast::<Dict>(&value).is_some() || downcast::<Set>(&value).is_some() {
            bail!("a {} cannot be a dict's key or a set's member", type_name(&value));
        }
        if sequence.is_some() {
            limits::deeper_value(|| {
                items(&value)?.into_iter().try_for_each(|item| Self::checked(item).map(drop))
            })?;
        }
        Ok(Self(value))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        equals(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if let Some(text) = self.0.as_str() {
            text.hash(state);
        } else if let Some(number) = Number::of(&self.0) {
            // Adding zero turns -0.0 into 0.0.
            (number.to_float() + 0.0).to_bits().hash(state);
        } else if downcast::<Sequence>(&self.0).is_some() {
            let hash_items =
                || items(&self.0).map(|all| all.into_iter().for_each(|item| Self(item).hash(state)));
            // A value too deep to hash is too deep to equal anything.
            limits::deeper_value(hash_items).unwrap_or_default();
        } else if downcast::<Namespace>(&self.0).is_some() {
            // Its text may change, and may hold the dict that is locked for this key.
            0.hash(state);
        } else if let Some(object) = as_object(&self.0) {
            object.text().unwrap_or_default().hash(state);
        }
    }
}

impl Equivalent<Key> for str {
    fn equivalent(&self, key: &Key) -> bool {
        key.0.as_str() == Some(self)
    }
}
