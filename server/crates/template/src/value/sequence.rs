//! Lists and the sequences that only differ from them in name.

use std::cell::RefCell;

use minijinja::Value;
use parking_lot::RwLock;
use tidemark_diagnostic::Result;

use super::text::repr_all;
use super::{Object, downcast, equals, items, none, object, position, repr, sort_by_key};
use crate::{Args, Call, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavor {
    List,
    Tuple,
    /// What `map`, `select` and `zip` give: true even when empty.
    Generator,
    /// A range, or a dict's keys, values or items.
    View(&'static str),
}

pub(crate) struct Sequence {
    flavor: Flavor,
    /// A named tuple's attributes.
    names: Box<[&'static str]>,
    /// Never held while other code runs, since that code may reach this list again.
    items: RwLock<Vec<Value>>,
}

pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Sequence::value(Flavor::List, items.into_iter().map(Into::into).collect())
}

pub(crate) fn tuple<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Sequence::value(Flavor::Tuple, items.into_iter().map(Into::into).collect())
}

pub(crate) fn named_tuple(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let (names, items): (Vec<_>, _) = fields.into_iter().unzip();
    object(Sequence { flavor: Flavor::Tuple, names: names.into(), items: RwLock::new(items) })
}

pub(crate) fn generator(items: impl IntoIterator<Item = Value>) -> Value {
    Sequence::value(Flavor::Generator, items.into_iter().collect())
}

impl Sequence {
    pub fn value(flavor: Flavor, items: Vec<Value>) -> Value {
        object(Self { flavor, names: Box::default(), items: RwLock::new(items) })
    }

    pub fn flavor(&self) -> Flavor {
        self.flavor
    }

    pub fn get(&self, index: usize) -> Option<Value> {
        self.items.read().get(index).cloned()
    }

    fn snapshot(&self) -> Vec<Value> {
        self.items.read().clone()
    }

    fn index_of(&self, wanted: &Value, start: usize) -> Result<usize> {
        let all = self.snapshot();
        limits::allow_items(all.len())?;
        match all.iter().skip(start).position(|item| equals(item, wanted)) {
            Some(index) => Ok(start + index),
            None => bail!("{} is not in the list", repr(wanted)?),
        }
    }

    fn extend(&self, more: impl IntoIterator<Item = Value>) -> Result<()> {
        let mut items = self.items.write();
        items.extend(more);
        limits::allow_length(items.len())
    }

    fn take(&self, index: &Value) -> Result<Value> {
        let mut items = self.items.write();
        let Some(index) = position(index, items.len()) else {
            bail!("there is no such item to pop from the list")
        };
        Ok(items.remove(index))
    }

    fn list_method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        match name {
            "append" => self.extend([call.only("object")?.required()?.clone()])?,
            "extend" => self.extend(call.only("iterable")?.items()?)?,
            "insert" => {
                let [index, item] = call.bind(["index", "object"])?;
                let (index, item) = (index.integer::<isize>()?, item.required()?.clone());
                let mut items = self.items.write();
                limits::allow_items(items.len())?;
                let index =
                    usize::try_from(index).unwrap_or_else(|_| items.len().saturating_add_signed(index));
                let index = index.min(items.len());
                items.insert(index, item);
            }
            "pop" => return self.take(&call.only("index")?.or(-1)).map(Some),
            "remove" => _ = self.take(&self.index_of(call.only("value")?.required()?, 0)?.into())?,
            "clear" => self.items.write().clear(),
            "reverse" => self.items.write().reverse(),
            "copy" => return Ok(Some(list(self.snapshot()))),
            "sort" => {
                let [key, reverse] = call.bind(["key", "reverse"])?;
                let sorted = sort_by_key(self.snapshot(), reverse.flag(), |item| match key.given() {
                    Some(key) => call.invoke(key, Args::new([item.clone()])),
                    None => Ok(item.clone()),
                })?;
                *self.items.write() = sorted;
            }
            _ => return Ok(None),
        }
        Ok(Some(none()))
    }
}

impl Object for Sequence {
    fn type_name(&self) -> &'static str {
        match self.flavor {
            Flavor::List => "list",
            Flavor::Tuple => "tuple",
            Flavor::Generator => "generator",
            Flavor::View(name) => name,
        }
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.get(self.names.iter().position(|known| *known == name)?)
    }

    fn item(&self, key: &Value) -> Option<Value> {
        self.get(position(key, self.length()?)?)
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.snapshot())
    }

    fn length(&self) -> Option<usize> {
        Some(self.items.read().len())
    }

    fn is_true(&self) -> bool {
        self.flavor == Flavor::Generator || self.length() != Some(0)
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        match name {
            "index" => {
                let [wanted, start] = call.bind(["value", "start"])?;
                Ok(Some(self.index_of(wanted.required()?, start.optional_integer()?.unwrap_or(0))?.into()))
            }
            "count" => {
                let wanted = call.only("value")?.required()?;
                Ok(Some(self.snapshot().iter().filter(|item| equals(item, wanted)).count().into()))
            }
            _ if self.flavor == Flavor::List => self.list_method(name, call),
            _ => Ok(None),
        }
    }

    fn method_names(&self) -> &'static [&'static str] {
        match self.flavor {
            Flavor::List => &[
                "append", "clear", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse",
                "sort",
            ],
            _ => &["count", "index"],
        }
    }

    fn repr(&self) -> Result<String> {
        let all = self.snapshot();
        let inside = repr_all(&all)?;
        Ok(match self.flavor {
            Flavor::Tuple if all.len() == 1 => format!("({inside},)"),
            Flavor::Tuple => format!("({inside})"),
            Flavor::List | Flavor::Generator => format!("[{inside}]"),
            Flavor::View(name) => format!("{name}([{inside}])"),
        })
    }

    fn equals(&self, other: &Value) -> bool {
        let alike = downcast::<Self>(other)
            .is_some_and(|other| (other.flavor, other.length()) == (self.flavor, self.length()));
        alike
            && items(other).is_ok_and(|theirs| self.snapshot().iter().zip(&theirs).all(|(a, b)| equals(a, b)))
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        drop_flat(self.items.get_mut().drain(..));
    }
}

/// Drops a collection's values from a queue, because a loop can nest lists deeper than any stack.
pub(super) fn drop_flat(values: impl Iterator<Item = Value>) {
    thread_local! {
        static QUEUE: RefCell<Option<Vec<Value>>> = const { RefCell::new(None) };
    }
    let mut nested = values.filter(|value| value.as_object().is_some()).peekable();
    if nested.peek().is_none() {
        return;
    }
    // The queue is gone only while the thread exits, and then the values are dropped in place.
    _ = QUEUE.try_with(|queue| {
        let is_outermost = queue.borrow().is_none();
        queue.borrow_mut().get_or_insert_default().extend(nested);
        if is_outermost {
            let next = || queue.borrow_mut().as_mut().and_then(Vec::pop);
            std::iter::from_fn(next).for_each(drop);
            queue.take();
        }
    });
}
