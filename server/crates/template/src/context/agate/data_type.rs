//! A column's `data_type`.

use minijinja::Value;
use tidemark_diagnostic::Result;

use crate::Call;
use crate::value::{self, Number, Object};

/// One of agate's types, by name: `Text`, `Number`, `Date` and so on.
pub(super) struct DataType(pub &'static str);

/// A cell as JSON can hold it: a decimal becomes a float, and a date its ISO text.
pub(super) fn json_cell(cell: &Value) -> Value {
    match Number::of(cell) {
        Some(decimal @ Number::Decimal(_)) => decimal.to_float().into(),
        None if cell.as_object().is_some() => cell.to_string().replacen(' ', "T", 1).into(),
        _ => cell.clone(),
    }
}

impl Object for DataType {
    fn type_name(&self) -> &'static str {
        self.0
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let datum = call.pick(["d"])[0].or(());
        Ok(Some(match name {
            "csvify" if Number::of(&datum).is_some() => value::to_text(&datum)?.into(),
            "jsonify" | "csvify" => json_cell(&datum),
            "cast" => datum,
            _ => return Ok(None),
        }))
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<agate.data_types.{}.{} object>", self.0.to_lowercase(), self.0))
    }
}
