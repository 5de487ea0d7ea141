//! The `ref` function as an object, since packages read the project's settings from `ref.config`.

use std::sync::Arc;

use serde_json::json;
use tidemark_diagnostic::Result;
use tidemark_template::{Call, Object, Value, value};

use super::Globals;
use crate::{Json, Runtime};

pub(super) struct RefFunction {
    pub function: Value,
    pub globals: Arc<Globals>,
    pub runtime: Runtime,
}

impl RefFunction {
    fn config(&self) -> Value {
        let Globals { project_name, package_versions, vars, .. } = &*self.globals;
        let package = |(name, version): &(Arc<str>, Option<String>)| {
            (name.to_string(), json!({"project_name": name, "version": version}))
        };
        let written = vars.root.as_ref().map_or(json!({}), tidemark_template::yaml::Node::to_json);
        value::dict([
            ("project_name", Value::from(&**project_name)),
            ("dependencies", value::from_json(&package_versions.iter().map(package).collect())),
            ("args", value::from_json(&self.runtime.flags.to_map().into())),
            ("cli_vars", value::from_json(&vars.command_line.clone().into())),
            ("vars", value::object(ProjectVars(written))),
        ])
    }
}

impl Object for RefFunction {
    fn type_name(&self) -> &'static str {
        "function"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "config").then(|| self.config())
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, call: &Call) -> Result<Value> {
        call.invoke(&self.function, call.args.clone())
    }
}

struct ProjectVars(Json);

impl Object for ProjectVars {
    fn type_name(&self) -> &'static str {
        "VarProvider"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "vars").then(|| value::from_json(&self.0))
    }

    fn method(&self, name: &str, _call: &Call) -> Result<Option<Value>> {
        Ok((name == "to_dict").then(|| value::from_json(&self.0)))
    }
}
