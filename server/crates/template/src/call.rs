//! The arguments of a call, and their binding to a Rust function's parameters.

use std::sync::Arc;

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Place, Result};

use crate::run::Native;
use crate::value::{self, Object};
use crate::{Renderer, Source};

#[derive(Debug, Clone, Default)]
pub struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Arc<str>, Value)>,
}

impl Args {
    pub fn new(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), named: Vec::new() }
    }

    /// Adds a keyword argument.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.named.push((name.into(), value.into()));
        self
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(key, _)| **key == *name).map(|(_, value)| value)
    }

    /// The keyword arguments, as the entries of a dict.
    pub(crate) fn named_entries(&self) -> impl Iterator<Item = (Value, Value)> {
        self.named.iter().map(|(name, value)| (Value::from(&**name), value.clone()))
    }
}

/// A call from a template into Rust.
pub struct Call<'a> {
    pub args: Args,
    pub(crate) site: Site<'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub renderer: &'a Renderer,
    pub source: &'a Source,
    pub offset: usize,
    /// Present when the template is rendered for its value rather than its text.
    pub native: Option<&'a Native>,
}

impl<'a> Call<'a> {
    /// Matches the arguments to parameter names as Python does, and refuses any that are left over.
    pub fn bind<const N: usize>(&self, names: [&'static str; N]) -> Result<[Argument<'_>; N]> {
        let given = self.args.positional.len();
        if given > N {
            bail!("this takes at most {N} arguments, but {given} were given");
        }
        for (name, _) in &self.args.named {
            match names.iter().position(|known| **known == **name) {
                Some(index) if index < given => bail!("the argument `{name}` is given twice"),
                Some(_) => {}
                None => {
                    return Err(
                        Diagnostic::new(format!("there is no argument `{name}`")).suggest(name, names)
                    );
                }
            }
        }
        Ok(self.pick(names))
    }

    /// Like [`Call::bind`], but lets other arguments pass.
    pub fn pick<const N: usize>(&self, names: [&'static str; N]) -> [Argument<'_>; N] {
        std::array::from_fn(|index| Argument {
            name: names[index],
            value: self.args.positional.get(index).or_else(|| self.args.named(names[index])),
        })
    }

    /// Where the call is written.
    pub fn place(&self) -> Place {
        self.site.source.place(self.site.offset)
    }

    pub fn renderer(&self) -> &'a Renderer {
        self.site.renderer
    }

    /// Calls a value that the template passed in, such as a macro.
    pub fn invoke(&self, callee: &Value, args: Args) -> Result<Value> {
        value::call(callee, &self.with_args(args))
    }

    /// A further call made on behalf of this one.
    pub(crate) fn with_args(&self, args: Args) -> Self {
        Self { args, site: self.site }
    }

    pub(crate) fn only(&self, name: &'static str) -> Result<Argument<'_>> {
        self.bind([name]).map(|[argument]| argument)
    }
}

/// One parameter of a Rust function, and the value given for it, if any.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    name: &'static str,
    value: Option<&'a Value>,
}

impl<'a> Argument<'a> {
    pub fn get(self) -> Option<&'a Value> {
        self.value
    }

    /// The value, unless it is absent, undefined or `none`.
    pub fn given(self) -> Option<&'a Value> {
        self.value.filter(|value| !value.is_none() && !value.is_undefined())
    }

    pub fn required(self) -> Result<&'a Value> {
        self.value.ok_or_else(|| Diagnostic::new(format!("the argument `{}` is missing", self.name)))
    }

    pub fn or(self, default: impl Into<Value>) -> Value {
        self.value.cloned().unwrap_or_else(|| default.into())
    }

    /// Whether it was given and is true.
    pub fn flag(self) -> bool {
        self.value.is_some_and(Value::is_true)
    }

    pub fn text(self) -> Result<&'a str> {
        self.convert("text", Value::as_str)
    }

    pub fn optional_text(self) -> Result<Option<&'a str>> {
        self.given().map(|_| self.text()).transpose()
    }

    pub fn integer<T: TryFrom<i128>>(self) -> Result<T> {
        let number = self.convert("a whole number", value::as_integer)?;
        T::try_from(number).or_else(|_| bail!("{number} is out of range for `{}`", self.name))
    }

    pub fn optional_integer<T: TryFrom<i128>>(self) -> Result<Option<T>> {
        self.given().map(|_| self.integer()).transpose()
    }

    pub fn items(self) -> Result<Vec<Value>> {
        value::items(self.required()?)
    }

    /// The value as one of our objects. `expected` describes that kind of object to the user.
    pub fn object<T: Object>(self, expected: &str) -> Result<&'a T> {
        self.convert(expected, value::downcast)
    }

    fn convert<T>(self, expected: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Result<T> {
        let value = self.required()?;
        convert(value).ok_or_else(|| {
            Diagnostic::new(format!("`{}` must be {expected}, not {}", self.name, value::type_name(value)))
        })
    }
}
