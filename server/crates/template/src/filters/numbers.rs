//! Filters that make numbers.

use bigdecimal::RoundingMode;
use minijinja::Value;
use tidemark_diagnostic::Result;

use super::Filter;
use crate::Call;
use crate::value::{self, Arithmetic, Number};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("int", int),
    ("float", |value, call| Ok(float(defined(value)?).map_or(call.only("default")?.or(0.0), Value::from))),
    ("round", round),
    ("abs", |value, _| {
        Arithmetic::Multiply
            .apply(value, &if number(value)?.to_float().is_sign_negative() { -1 } else { 1 }.into())
    }),
    ("filesizeformat", file_size),
];

/// A misspelt name must not pass for zero.
fn defined(value: &Value) -> Result<&Value> {
    if value.is_undefined() {
        bail!("an undefined value cannot be made a number");
    }
    Ok(value)
}

fn number(value: &Value) -> Result<Number> {
    let Some(number) = Number::of(value) else { bail!("expected a number, not {}", value::type_name(value)) };
    Ok(number)
}

fn float(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some(text) => text.trim().replace('_', "").parse().ok(),
        None => Number::of(value).map(|number| number.to_float()),
    }
}

fn int(value: &Value, call: &Call) -> Result<Value> {
    let [default, base] = call.bind(["default", "base"])?;
    let base = base.optional_integer()?.filter(|base| (2..=36).contains(base)).unwrap_or(10);
    let whole = match defined(value)?.as_str() {
        Some(text) => {
            let digits = text.trim().to_lowercase().replace('_', "");
            let prefix = [(2, "0b"), (8, "0o"), (16, "0x")].into_iter().find(|(radix, _)| *radix == base);
            let digits = prefix.and_then(|(_, prefix)| digits.strip_prefix(prefix)).unwrap_or(&digits);
            i128::from_str_radix(digits, base).ok().or_else(|| Number::Float(float(value)?).truncated())
        }
        None => Number::of(value).and_then(|number| number.truncated()),
    };
    Ok(whole.map_or_else(|| default.or(0), value::integer))
}

fn round(value: &Value, call: &Call) -> Result<Value> {
    let [precision, method] = call.bind(["precision", "method"])?;
    let (number, digits) = (number(value)?, precision.optional_integer::<i16>()?.unwrap_or(0));
    let scale = 10_f64.powi(digits.into());
    Ok(match method.optional_text()?.unwrap_or("common") {
        "common" => number.rounded(digits, RoundingMode::HalfEven).into(),
        "ceil" => ((number.to_float() * scale).ceil() / scale + 0.0).into(),
        "floor" => ((number.to_float() * scale).floor() / scale).into(),
        other => bail!("`round` rounds by 'common', 'ceil' or 'floor', not by '{other}'"),
    })
}

fn file_size(value: &Value, call: &Call) -> Result<Value> {
    let Some(mut size) = float(value) else { bail!("expected a number, not {}", value::type_name(value)) };
    let (base, units) = if call.only("binary")?.flag() {
        (1024.0, ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"])
    } else {
        (1000.0, ["kB", "MB", "GB", "TB", "PB", "EB"])
    };
    let mut text = format!("{:.0} Byte{}", size.trunc(), if (1.0..2.0).contains(&size) { "" } else { "s" });
    for unit in units {
        if size >= base {
            size /= base;
            text = format!("{size:.1} {unit}");
        }
    }
    Ok(text.into())
}
