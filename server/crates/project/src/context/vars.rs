//! `var`.

use std::collections::HashMap;
use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Call, Object, Source, Value, has_jinja, value, yaml};

use super::Globals;
use crate::{Map, Overrides};

#[derive(Debug, Clone, Default)]
pub(crate) struct Vars {
    pub command_line: Map,
    /// The root project's `vars` mapping.
    pub root: Option<yaml::Node>,
    /// Each installed package's own.
    pub packages: HashMap<Arc<str>, yaml::Node>,
}

impl Vars {
    /// The mappings that a package's nodes read, first to last: its section of the root project's vars,
    /// the root project's, and then the same two of its own.
    fn mappings<'a>(&'a self, package: &'a str) -> impl Iterator<Item = &'a yaml::Node> {
        let files = self.root.iter().chain(self.packages.get(package));
        files.flat_map(move |vars| vars.get(package).into_iter().chain([vars]))
    }

    fn get(&self, package: &str, name: &str) -> Option<Value> {
        let given = self.command_line.get(name).map(value::from_json);
        given.or_else(|| self.mappings(package).find_map(|vars| vars.get(name)).map(yaml::Node::to_value))
    }

    fn names<'a>(&'a self, package: &'a str) -> impl Iterator<Item = &'a str> {
        let written = self.mappings(package).filter_map(yaml::Node::as_mapping).flat_map(|vars| vars.keys());
        self.command_line.keys().map(String::as_str).chain(written.map(|name| &**name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Jinja inside a var's value is left as it is.
    Yaml,
    /// A var without a value is none, so that only the nodes that need it fail, when they run.
    Parse,
    Run,
}

pub(super) struct Var {
    pub globals: Arc<Globals>,
    pub package: Arc<str>,
    pub overrides: Option<Arc<Overrides>>,
    pub stage: Stage,
}

impl Var {
    fn get(&self, name: &str) -> Option<Value> {
        let overridden = self.overrides.as_ref().and_then(|overrides| overrides.vars.get(name));
        overridden.map(value::from_json).or_else(|| self.globals.vars.get(&self.package, name))
    }

    fn missing(&self, name: &str) -> Diagnostic {
        let error = Diagnostic::new(format!("the var `{name}` has no value"))
            .hint(format!("pass --vars '{{{name}: …}}', or give a default: var('{name}', …)"))
            .suggest(name, self.globals.vars.names(&self.package));
        if self.package.is_empty() {
            return error.note("this file is read before the `vars` of dbt_project.yml, and cannot use them");
        }
        error
    }
}

impl Object for Var {
    fn type_name(&self) -> &'static str {
        "Var"
    }

    fn call(&self, call: &Call) -> Result<Value> {
        let [name, default] = call.bind(["var_name", "default"])?;
        let name = name.text()?;
        let Some(found) = self.get(name) else {
            let default = default.get().cloned().or((self.stage == Stage::Parse).then(|| Value::from(())));
            return default.ok_or_else(|| self.missing(name));
        };
        match found.as_str().filter(|text| self.stage != Stage::Yaml && has_jinja(text)) {
            Some(text) => {
                call.renderer().render_source(&Source::new(format!("var `{name}`"), text)).map(Value::from)
            }
            None => Ok(found),
        }
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        if name != "has_var" {
            return Ok(None);
        }
        let [name] = call.bind(["var_name"])?;
        Ok(Some(Value::from(self.get(name.text()?).is_some())))
    }
}
