//! `config`, which records settings while a node is parsed and gives them back while it is compiled.

use std::sync::Arc;

use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Args, Call, Object, Value, value};

use super::ParseContext;
use crate::{Config, Json};

pub(super) struct Recorder(pub Arc<ParseContext>);

impl Recorder {
    fn set(&self, key: &str, value: Json, call: &Call) -> Result<()> {
        self.0.recording.lock().config.call(key, value, &self.0.problems, || call.place())
    }
}

impl Object for Recorder {
    fn type_name(&self) -> &'static str {
        "config"
    }

    fn call(&self, call: &Call) -> Result<Value> {
        let Args { positional, named } = &call.args;
        let mapping = positional.first().map(value::to_json).transpose()?;
        match mapping {
            Some(Json::Object(settings)) if positional.len() == 1 && named.is_empty() => {
                settings.into_iter().try_for_each(|(key, setting)| self.set(&key, setting, call))?;
            }
            None => {
                named.iter().try_for_each(|(key, setting)| self.set(key, value::to_json(setting)?, call))?;
            }
            Some(_) => {
                return Err(Diagnostic::new("`config` takes named arguments, or one mapping")
                    .hint("write config(materialized='table')"));
            }
        }
        Ok(Value::from(""))
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        Ok(match name {
            "set" => {
                let [key, setting] = call.bind(["name", "value"])?;
                self.set(
                    key.text()?,
                    setting.get().map(value::to_json).transpose()?.unwrap_or_default(),
                    call,
                )?;
                Some(Value::from(""))
            }
            "get" | "require" | "meta_get" | "meta_require" => Some(Value::from("")),
            "persist_relation_docs" | "persist_column_docs" => Some(Value::from(false)),
            _ => None,
        })
    }
}

/// Without a node, every key is absent.
pub(super) struct Reader(pub Option<Config>);

impl Reader {
    fn look_up(&self, method: &str, call: &Call) -> Result<Value> {
        let [key, default, validator] = call.bind(["name", "default", "validator"])?;
        let key = key.text()?;
        let config = self.0.as_ref();
        let found = config.and_then(|config| {
            if method.starts_with("meta") { config.meta().get(key) } else { config.raw(key) }
        });
        let is_required = method.ends_with("require");
        if is_required && found.is_none() {
            return Err(Diagnostic::new(format!("the config `{key}` is required here"))
                .hint(format!("set it with config({key}=…)")));
        }
        let default = default.get().filter(|default| !default.is_none());
        let found = found.map(value::from_json).or(default.cloned()).unwrap_or(Value::from(()));
        if let Some(validator) = validator.given().filter(|_| is_required || default.is_some()) {
            call.invoke(validator, Args::new([found.clone()]))?;
        }
        Ok(found)
    }
}

impl Object for Reader {
    fn type_name(&self) -> &'static str {
        "config"
    }

    fn call(&self, _call: &Call) -> Result<Value> {
        Ok(Value::from(""))
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let persisted = || self.0.as_ref().map_or_default(Config::persist_docs);
        Ok(match name {
            "get" | "require" | "meta_get" | "meta_require" => Some(self.look_up(name, call)?),
            "set" => Some(Value::from("")),
            "persist_relation_docs" => Some(Value::from(persisted().relation)),
            "persist_column_docs" => Some(Value::from(persisted().columns)),
            _ => None,
        })
    }
}
