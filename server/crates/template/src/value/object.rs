//! Values that are implemented in Rust.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, ObjectRepr};
use tidemark_diagnostic::Result;

use crate::Call;

/// A Python object as a template sees it. Wrap one with [`object`].
pub trait Object: Any + Send + Sync {
    fn type_name(&self) -> &'static str;

    /// `object.name`. As in Jinja, this and [`Object::item`] fall back on each other.
    fn attribute(&self, _name: &str) -> Option<Value> {
        None
    }

    /// `object[key]`
    fn item(&self, _key: &Value) -> Option<Value> {
        None
    }

    /// What a loop over the object yields, if there can be one. For a mapping, its keys.
    fn items(&self) -> Option<Vec<Value>> {
        None
    }

    fn length(&self) -> Option<usize> {
        None
    }

    fn is_true(&self) -> bool {
        self.length() != Some(0)
    }

    fn is_mapping(&self) -> bool {
        false
    }

    /// `value in object`. `None` has [`Object::items`] searched.
    fn contains(&self, _value: &Value) -> Option<bool> {
        None
    }

    fn is_callable(&self) -> bool {
        false
    }

    /// `object(…)`
    fn call(&self, _call: &Call) -> Result<Value> {
        bail!("a {} cannot be called", self.type_name())
    }

    /// `object.name(…)`. `None` means that there is no such method, and the attribute is called instead.
    fn method(&self, _name: &str, _call: &Call) -> Result<Option<Value>> {
        Ok(None)
    }

    /// The methods that can also be named without being called, and that a misspelling may have meant.
    fn method_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// `str(object)`
    fn text(&self) -> Result<String> {
        self.repr()
    }

    /// `repr(object)`
    fn repr(&self) -> Result<String> {
        Ok(format!("<{}>", self.type_name()))
    }

    /// `object < other` and the like, or `None` if the two have no order.
    fn compare(&self, _other: &Value) -> Option<Ordering> {
        None
    }

    /// `object == other`. An object always equals itself.
    fn equals(&self, other: &Value) -> bool {
        self.compare(other) == Some(Ordering::Equal)
    }
}

/// The one kind of object that minijinja sees. The machine asks only whether a value is true; the rest
/// serves Rust callers of `Value::get_attr` and the like.
struct Host(Box<dyn Object>);

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text().unwrap_or_else(|error| format!("<{}>", error.message)))
    }
}

impl minijinja::value::Object for Host {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.item(key).or_else(|| self.0.attribute(key.as_str()?))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.0.items().map_or(Enumerator::NonEnumerable, Enumerator::Values)
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.0.is_true()
    }
}

pub fn object(object: impl Object) -> Value {
    Value::from_object(Host(Box::new(object)))
}

pub(crate) fn as_object(value: &Value) -> Option<&dyn Object> {
    value.downcast_object_ref::<Host>().map(|host| &*host.0)
}

/// The Rust value behind a value made by [`object`].
pub fn downcast<T: Object>(value: &Value) -> Option<&T> {
    (as_object(value)? as &dyn Any).downcast_ref()
}

struct Function<F> {
    name: &'static str,
    body: F,
}

impl<F: Fn(&Call) -> Result<Value> + Send + Sync + 'static> Object for Function<F> {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, call: &Call) -> Result<Value> {
        (self.body)(call)
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<function {}>", self.name))
    }
}

pub fn function(name: &'static str, body: impl Fn(&Call) -> Result<Value> + Send + Sync + 'static) -> Value {
    object(Function { name, body })
}

pub(crate) type Builtin = fn(&Call) -> Result<Value>;

/// The function called `name` in a table.
pub(crate) fn builtin(table: &[(&'static str, Builtin)], name: &str) -> Option<Value> {
    table.iter().find(|(known, _)| *known == name).map(|(name, body)| function(name, *body))
}

/// A module, or a class if it has a constructor.
pub(crate) struct Members {
    pub name: &'static str,
    pub functions: &'static [(&'static str, Builtin)],
    pub constants: fn(&str) -> Option<Value>,
    pub constructor: Option<Builtin>,
}

impl Members {
    pub fn new(name: &'static str, functions: &'static [(&'static str, Builtin)]) -> Self {
        Self { name, functions, constants: |_| None, constructor: None }
    }

    pub fn constants(self, constants: fn(&str) -> Option<Value>) -> Self {
        Self { constants, ..self }
    }

    pub fn constructor(self, constructor: Builtin) -> Self {
        Self { constructor: Some(constructor), ..self }
    }
}

impl Object for Members {
    fn type_name(&self) -> &'static str {
        self.name
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        builtin(self.functions, name).or_else(|| (self.constants)(name))
    }

    fn is_callable(&self) -> bool {
        self.constructor.is_some()
    }

    fn call(&self, call: &Call) -> Result<Value> {
        let Some(constructor) = self.constructor else { bail!("`{}` cannot be called", self.name) };
        constructor(call)
    }
}
