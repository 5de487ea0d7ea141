//! Rows, columns, and the collections of them.

use std::sync::Arc;

use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::Result;

use super::data_type::DataType;
use super::sort_key;
use crate::Call;
use crate::value::{self, Key, Object, position};

pub(super) enum Role {
    Row,
    Column {
        name: Value,
        index: usize,
        data_type: &'static str,
    },
    /// A table's `rows`, `columns` or groups.
    Collection,
}

/// A sequence whose items may also have names.
pub(super) struct Mapped {
    pub role: Role,
    pub keys: Arc<[Value]>,
    pub values: Arc<[Value]>,
}

impl Object for Mapped {
    fn type_name(&self) -> &'static str {
        match self.role {
            Role::Row => "agate.Row",
            Role::Column { .. } => "agate.Column",
            Role::Collection => "agate.MappedSequence",
        }
    }

    fn attribute(&self, attribute: &str) -> Option<Value> {
        match (&self.role, attribute) {
            (Role::Column { name, .. }, "name") => Some(name.clone()),
            (Role::Column { index, .. }, "index") => Some((*index).into()),
            (Role::Column { data_type, .. }, "data_type") => Some(value::object(DataType(data_type))),
            _ => None,
        }
    }

    fn item(&self, key: &Value) -> Option<Value> {
        let index = position(key, self.values.len())
            .or_else(|| self.keys.iter().position(|known| value::equals(known, key)));
        self.values.get(index?).cloned()
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.values.to_vec())
    }

    fn length(&self) -> Option<usize> {
        Some(self.values.len())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let values = self.values.iter().cloned();
        let sorted = |values: Vec<Value>| {
            value::sort_by_key(values, false, |cell| Ok(sort_key([cell.clone()]))).map(value::list)
        };
        Ok(Some(match name {
            "values" => value::tuple(values),
            "keys" => value::tuple(self.keys.iter().cloned()),
            "items" => value::tuple(
                self.keys.iter().cloned().zip(values).map(|(key, cell)| value::tuple([key, cell])),
            ),
            "dict" => value::dict(self.keys.iter().cloned().zip(values)),
            "get" => {
                let [key, default] = call.bind(["key", "default"])?;
                self.item(key.required()?).unwrap_or_else(|| default.or(()))
            }
            "values_distinct" => value::tuple(values.unique_by(|cell| Key(cell.clone()))),
            "values_without_nulls" => value::tuple(values.filter(|cell| !cell.is_none())),
            "values_sorted" => sorted(values.collect())?,
            "values_without_nulls_sorted" => sorted(values.filter(|cell| !cell.is_none()).collect())?,
            "index" | "count" => return value::call_method(&value::tuple(values), name, call),
            _ => return Ok(None),
        }))
    }

    fn method_names(&self) -> &'static [&'static str] {
        &["dict", "get", "items", "keys", "values"]
    }

    fn repr(&self) -> Result<String> {
        const SHOWN: usize = 5;
        let shown = self.values.iter().take(SHOWN).map(value::repr).collect::<Result<Vec<_>>>()?.join(", ");
        Ok(format!(
            "<{}: ({shown}{})>",
            self.type_name(),
            if self.values.len() > SHOWN { ", ..." } else { "" }
        ))
    }

    fn equals(&self, other: &Value) -> bool {
        value::items(other).is_ok_and(|theirs| {
            value::equals(&value::tuple(self.values.iter().cloned()), &value::tuple(theirs))
        })
    }
}
