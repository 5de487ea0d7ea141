//! Python's `int`, `float` and `Decimal` behind one type.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, FromPrimitive, RoundingMode, ToPrimitive};
use minijinja::Value;
use minijinja::value::ValueKind;
use tidemark_diagnostic::Result;

use super::{Object, downcast, object};
use crate::Call;

/// A boolean counts as an integer, as it does in Python.
#[derive(Clone)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
    Decimal(BigDecimal),
}

pub(crate) fn as_integer(value: &Value) -> Option<i128> {
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().into()),
        ValueKind::Number if value.is_integer() => value.clone().try_into().ok(),
        _ => None,
    }
}

pub(crate) fn integer(number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| number.into(), Value::from)
}

impl Number {
    pub fn of(value: &Value) -> Option<Self> {
        match as_integer(value) {
            Some(whole) => Some(Self::Integer(whole)),
            None if value.is_number() => value.clone().try_into().ok().map(Self::Float),
            None => downcast::<Decimal>(value).map(|decimal| Self::Decimal(decimal.0.clone())),
        }
    }

    pub fn to_float(&self) -> f64 {
        match self {
            Self::Integer(whole) => *whole as f64,
            Self::Float(float) => *float,
            Self::Decimal(decimal) => decimal.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    pub fn to_decimal(&self) -> Option<BigDecimal> {
        match self {
            Self::Integer(whole) => Some((*whole).into()),
            Self::Float(float) => BigDecimal::from_f64(*float),
            Self::Decimal(decimal) => Some(decimal.clone()),
        }
    }

    /// The whole part, unless the number is infinite or too large.
    pub fn truncated(&self) -> Option<i128> {
        match self {
            Self::Integer(whole) => Some(*whole),
            Self::Float(float) => float.to_i128(),
            Self::Decimal(decimal) => decimal.to_i128(),
        }
    }

    /// Keeps `digits` decimals of the exact value, and the type.
    pub fn rounded(&self, digits: i16, mode: RoundingMode) -> Self {
        let Some(exact) = self.to_decimal() else { return self.clone() };
        let rounded = Self::Decimal(exact.with_scale_round(digits.into(), mode));
        match self {
            Self::Integer(whole) => Self::Integer(rounded.truncated().unwrap_or(*whole)),
            Self::Float(float) => Self::Float(rounded.to_float().copysign(*float)),
            Self::Decimal(_) => rounded,
        }
    }

    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(right)),
            (Self::Float(_), _) | (_, Self::Float(_)) => self.to_float().partial_cmp(&other.to_float()),
            _ => self.to_decimal().partial_cmp(&other.to_decimal()),
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(whole) => integer(whole),
            Number::Float(float) => float.into(),
            Number::Decimal(decimal) => object(Decimal(decimal)),
        }
    }
}

pub(super) fn method(number: &Value, name: &str) -> Option<Value> {
    let number = Number::of(number)?;
    (name == "is_integer").then(|| (number.to_float().fract() == 0.0).into())
}

/// Python's `repr` of a float: the shortest digits, with an exponent outside 1e-4 to 1e16.
pub(super) fn float_text(float: f64) -> String {
    if float.is_nan() {
        return "nan".to_owned();
    }
    let text = format!("{float:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

/// What a query's `numeric` and floating-point cells become.
struct Decimal(BigDecimal);

impl Object for Decimal {
    fn type_name(&self) -> &'static str {
        "Decimal"
    }

    fn is_true(&self) -> bool {
        self.0 != BigDecimal::default()
    }

    fn method(&self, name: &str, _: &Call) -> Result<Option<Value>> {
        Ok(match name {
            "normalize" => Some(object(Self(self.0.normalized()))),
            "to_integral_value" | "to_integral" => Some(object(Self(self.0.round(0)))),
            "is_zero" => Some((!self.is_true()).into()),
            _ => None,
        })
    }

    fn text(&self) -> Result<String> {
        Ok(self.0.to_plain_string())
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("Decimal('{}')", self.text()?))
    }
}
