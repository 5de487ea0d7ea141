//! Sets. They keep the order of insertion, where Python's order is arbitrary.

use std::cmp::Ordering;

use indexmap::IndexSet;
use minijinja::Value;
use parking_lot::RecursiveRwLock;
use tidemark_diagnostic::Result;

use super::sequence::drop_flat;
use super::text::repr_all;
use super::{Key, Object, downcast, items, none, object, repr};
use crate::{Call, limits};

type Keys = IndexSet<Key>;

pub(crate) struct Set(RecursiveRwLock<Keys>);

fn keys(collection: &Value) -> Result<Keys> {
    items(collection)?.into_iter().map(Key::checked).collect()
}

fn set(keys: Keys) -> Value {
    object(Set(RecursiveRwLock::new(keys)))
}

impl Set {
    pub fn of(collection: &Value) -> Result<Value> {
        keys(collection).map(set)
    }

    fn snapshot(&self) -> Keys {
        self.0.read().clone()
    }

    pub fn difference(left: &Value, right: &Value) -> Result<Value> {
        Ok(set(&keys(left)? - &keys(right)?))
    }

    /// A subset is less than its superset.
    pub fn inclusion(&self, other: &Self) -> Option<Ordering> {
        let (ours, theirs) = (self.snapshot(), other.snapshot());
        (ours.is_subset(&theirs) || ours.is_superset(&theirs)).then(|| ours.len().cmp(&theirs.len()))
    }

    fn combined(&self, call: &Call, combine: fn(&Keys, &Keys) -> Keys) -> Result<Keys> {
        let all = call
            .args
            .positional
            .iter()
            .try_fold(self.snapshot(), |all, other| keys(other).map(|other| combine(&all, &other)))?;
        limits::allow_items(all.len()).map(|()| all)
    }
}

impl Object for Set {
    fn type_name(&self) -> &'static str {
        "set"
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.0.read().iter().map(|key| key.0.clone()).collect())
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.read().len())
    }

    fn contains(&self, value: &Value) -> Option<bool> {
        Some(self.0.read().contains(&Key(value.clone())))
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let member = || Key::checked(call.only("element")?.required()?.clone());
        let other = || keys(call.only("other")?.required()?);
        let changed = |keys| {
            *self.0.write() = keys;
            none()
        };
        Ok(Some(match name {
            "union" | "copy" => set(self.combined(call, |a, b| a | b)?),
            "intersection" => set(self.combined(call, |a, b| a & b)?),
            "difference" => set(self.combined(call, |a, b| a - b)?),
            "symmetric_difference" => set(self.combined(call, |a, b| a ^ b)?),
            "update" => changed(self.combined(call, |a, b| a | b)?),
            "intersection_update" => changed(self.combined(call, |a, b| a & b)?),
            "difference_update" => changed(self.combined(call, |a, b| a - b)?),
            "clear" => changed(Keys::new()),
            "issubset" => self.snapshot().is_subset(&other()?).into(),
            "issuperset" => self.snapshot().is_superset(&other()?).into(),
            "isdisjoint" => self.snapshot().is_disjoint(&other()?).into(),
            "add" => member().map(|key| self.0.write().insert(key)).map(|_| none())?,
            "discard" | "remove" => {
                let key = member()?;
                if !self.0.write().shift_remove(&key) && name == "remove" {
                    bail!("{} is not in the set", repr(&key.0)?);
                }
                none()
            }
            "pop" => {
                let Some(key) = self.0.write().shift_remove_index(0) else { bail!("the set is empty") };
                key.0
            }
            _ => return Ok(None),
        }))
    }

    fn repr(&self) -> Result<String> {
        let all = self.items().unwrap_or_default();
        if all.is_empty() { Ok("set()".to_owned()) } else { Ok(format!("{{{}}}", repr_all(&all)?)) }
    }

    fn equals(&self, other: &Value) -> bool {
        downcast::<Self>(other).is_some_and(|other| self.inclusion(other) == Some(Ordering::Equal))
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        drop_flat(self.0.get_mut().drain(..).map(|key| key.0));
    }
}
