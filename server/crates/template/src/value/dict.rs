//! Dicts, and Jinja's `namespace`.

use indexmap::IndexMap;
use minijinja::Value;
use parking_lot::RecursiveRwLock;
use tidemark_diagnostic::{Diagnostic, Result};

use super::sequence::drop_flat;
use super::text::repr_entries;
use super::{Flavor, Key, Object, Sequence, as_object, downcast, entries, equals, items, none, object};
use super::{repr, tuple, type_name};
use crate::{Call, limits};

/// The lock is never held while a value is printed or compared, since that may reach this dict again.
#[derive(Default)]
pub(crate) struct Dict(RecursiveRwLock<IndexMap<Key, Value>>);

pub fn dict<K: Into<Value>, V: Into<Value>>(entries: impl IntoIterator<Item = (K, V)>) -> Value {
    object(Dict(RecursiveRwLock::new(
        entries.into_iter().map(|(key, value)| (Key(key.into()), value.into())).collect(),
    )))
}

/// A dict whose keys come from a template.
pub(crate) fn checked_dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Value> {
    let made = Dict::default();
    made.extend(entries)?;
    Ok(object(made))
}

impl Dict {
    /// Python's `dict(mapping_or_pairs, **more)`.
    pub fn from_call(call: &Call) -> Result<Self> {
        let made = Self::default();
        made.update(call)?;
        Ok(made)
    }

    pub fn pairs(&self) -> Vec<(Value, Value)> {
        self.0.read().iter().map(|(key, value)| (key.0.clone(), value.clone())).collect()
    }

    fn extend(&self, entries: impl IntoIterator<Item = (Value, Value)>) -> Result<()> {
        for (key, value) in entries {
            let key = Key::checked(key)?;
            self.0.write().insert(key, value);
        }
        limits::allow_length(self.0.read().len())
    }

    fn update(&self, call: &Call) -> Result<()> {
        match &call.args.positional[..] {
            [] => {}
            [other] if as_object(other).is_some_and(Object::is_mapping) => self.extend(entries(other)?)?,
            [pairs] => {
                for pair in items(pairs)? {
                    let Ok([key, value]) = <[Value; 2]>::try_from(items(&pair)?) else {
                        bail!("a dict is made from another dict, or from pairs of a key and a value");
                    };
                    self.extend([(key, value)])?;
                }
            }
            more => bail!("expected at most 1 argument, but {} were given", more.len()),
        }
        self.extend(call.args.named_entries())
    }

    fn view(&self, name: &'static str, part: fn((Value, Value)) -> Value) -> Result<Value> {
        let all: Vec<_> = self.pairs().into_iter().map(part).collect();
        limits::allow_items(all.len())?;
        Ok(Sequence::value(Flavor::View(name), all))
    }
}

impl Object for Dict {
    fn type_name(&self) -> &'static str {
        "dict"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.0.read().get(name).cloned()
    }

    fn item(&self, key: &Value) -> Option<Value> {
        self.0.read().get(&Key(key.clone())).cloned()
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.0.read().keys().map(|key| key.0.clone()).collect())
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.read().len())
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn contains(&self, key: &Value) -> Option<bool> {
        Some(self.item(key).is_some())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let key_and_default =
            || call.bind(["key", "default"]).and_then(|[key, default]| Ok((key.required()?, default)));
        Ok(Some(match name {
            "get" => {
                key_and_default().map(|(key, default)| self.item(key).unwrap_or_else(|| default.or(())))?
            }
            "keys" => self.view("dict_keys", |(key, _)| key)?,
            "values" => self.view("dict_values", |(_, value)| value)?,
            "items" => self.view("dict_items", |(key, value)| tuple([key, value]))?,
            "copy" => dict(self.pairs()),
            "update" => self.update(call).map(|()| none())?,
            "setdefault" => {
                let (key, default) = key_and_default()?;
                let key = Key::checked(key.clone())?;
                self.0.write().entry(key).or_insert_with(|| default.or(())).clone()
            }
            "pop" => {
                let (key, default) = key_and_default()?;
                let checked = Key::checked(key.clone())?;
                let removed = self.0.write().shift_remove(&checked);
                let Some(value) = removed.or_else(|| default.get().cloned()) else {
                    bail!("the dict has no key {}", repr(key)?);
                };
                value
            }
            "popitem" => {
                let Some((key, value)) = self.0.write().pop() else { bail!("the dict is empty") };
                tuple([key.0, value])
            }
            "fromkeys" => {
                let [keys, value] = call.bind(["iterable", "value"])?;
                checked_dict(keys.items()?.into_iter().map(|key| (key, value.or(()))))?
            }
            "clear" => {
                self.0.write().clear();
                none()
            }
            _ => return Ok(None),
        }))
    }

    fn method_names(&self) -> &'static [&'static str] {
        &["clear", "copy", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"]
    }

    fn repr(&self) -> Result<String> {
        repr_entries(&self.pairs())
    }

    fn equals(&self, other: &Value) -> bool {
        downcast::<Self>(other).is_some_and(|other| {
            let is_shared =
                |(key, value): &(Value, Value)| other.item(key).is_some_and(|theirs| equals(value, &theirs));
            other.length() == self.length() && self.pairs().iter().all(is_shared)
        })
    }
}

impl Drop for Dict {
    fn drop(&mut self) {
        drop_flat(self.0.get_mut().drain(..).flat_map(|(key, value)| [key.0, value]));
    }
}

/// The only object whose attributes `set` can assign.
pub(crate) struct Namespace(pub Dict);

impl Namespace {
    pub fn assign(owner: &Value, name: &str, value: &Value) -> Result<Value> {
        let namespace = downcast::<Self>(owner).ok_or_else(|| {
            Diagnostic::new(format!("`set` cannot assign an attribute of {}", type_name(owner)))
                .hint("create the object with `namespace()`, or change a dict with `do ….update({…})`")
        })?;
        namespace.0.extend([(name.into(), value.clone())]).map(|()| none())
    }
}

impl Object for Namespace {
    fn type_name(&self) -> &'static str {
        "namespace"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.0.attribute(name)
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<Namespace {}>", self.0.repr()?))
    }
}
