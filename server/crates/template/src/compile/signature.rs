//! The names that a routine starts with, and the binding of arguments to them.

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use crate::{Args, value};

#[derive(Default)]
pub(crate) struct Signature {
    /// The parameters, then what the routine gets besides: a macro's `varargs`, `kwargs` and `caller` if it
    /// mentions them, or the names that a `call` block takes from around it.
    names: Vec<String>,
    parameter_count: usize,
}

impl Signature {
    pub fn new<'a>(parameters: &[&'a str], others: impl IntoIterator<Item = &'a str>) -> Self {
        let others = others.into_iter().filter(|name| !parameters.contains(name));
        let names = parameters.iter().copied().chain(others).map(str::to_owned).collect();
        Self { names, parameter_count: parameters.len() }
    }

    pub fn parameters(&self) -> &[String] {
        &self.names[..self.parameter_count]
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// A value for each name. A parameter that got none is left empty for its default.
    pub fn bind(&self, args: &Args) -> Result<Vec<Option<Value>>> {
        let (given, extra) = args.positional.split_at(args.positional.len().min(self.parameter_count));
        let mut values: Vec<_> = given.iter().cloned().map(Some).collect();
        values.resize(self.names.len(), None);
        let special = |name| self.slot(name).filter(|slot| *slot >= self.parameter_count);
        match special("varargs") {
            Some(slot) => values[slot] = Some(value::tuple(extra.iter().cloned())),
            None if extra.is_empty() => {}
            None => {
                let (allowed, found) = (self.parameter_count, args.positional.len());
                bail!("it takes at most {allowed} arguments, but {found} were given");
            }
        }
        let mut unknown = Vec::new();
        for (name, value) in &args.named {
            let is_caller = &**name == "caller";
            match self
                .slot(name)
                .filter(|slot| is_caller || (given.len()..self.parameter_count).contains(slot))
            {
                Some(slot) => values[slot] = Some(value.clone()),
                None if is_caller => {}
                None => unknown.push((&**name, value.clone())),
            }
        }
        match (special("kwargs"), unknown.first()) {
            (Some(slot), _) => values[slot] = Some(value::dict(unknown)),
            (None, Some((name, _))) if self.slot(name).is_some() => {
                bail!("the argument `{name}` is given twice")
            }
            (None, Some((name, _))) => {
                return Err(Diagnostic::new(format!("it takes no keyword argument `{name}`"))
                    .suggest(name, self.parameters().iter().map(String::as_str)));
            }
            (None, None) => {}
        }
        Ok(values)
    }
}
