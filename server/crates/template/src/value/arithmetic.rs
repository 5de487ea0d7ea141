//! Python's binary operators.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::{Flavor, Number, Sequence, Set, as_integer, downcast, items, join, printf, type_name};
use crate::{limits, modules};

/// The significant digits that Python keeps in `Decimal` arithmetic.
const DECIMAL_PRECISION: u64 = 28;
const MAX_DECIMAL_SCALE: u64 = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
}

impl Arithmetic {
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        let sequences = (downcast::<Sequence>(left), downcast::<Sequence>(right));
        match (self, left.as_str(), sequences) {
            (Self::Add, Some(_), _) if right.as_str().is_some() => join([left, right], "").map(Value::from),
            (Self::Add, _, (Some(first), Some(second))) if first.flavor() == second.flavor() => {
                let all = [items(left)?, items(right)?].concat();
                limits::allow_length(all.len())?;
                Ok(Sequence::value(first.flavor(), all))
            }
            (Self::Remainder, Some(pattern), _) => printf(pattern, right).map(Value::from),
            (Self::Multiply, ..) if is_repeatable(left) && as_integer(right).is_some() => repeat(left, right),
            (Self::Multiply, ..) if is_repeatable(right) && as_integer(left).is_some() => repeat(right, left),
            (Self::Subtract, ..) if are_sets(left, right) => Set::difference(left, right),
            _ => self.apply_to_numbers(left, right),
        }
    }

    /// Dates and durations count as numbers here.
    pub fn apply_to_numbers(self, left: &Value, right: &Value) -> Result<Value> {
        let (Some(first), Some(second)) = (Number::of(left), Number::of(right)) else {
            return modules::date_arithmetic(self, left, right)?.ok_or_else(|| self.mismatch(left, right));
        };
        if matches!(self, Self::Divide | Self::FloorDivide | Self::Remainder) && second.to_float() == 0.0 {
            bail!("division by zero");
        }
        let result = match (&first, &second) {
            (Number::Integer(first), Number::Integer(second)) => self.on_integers(*first, *second),
            (Number::Float(_), _) | (_, Number::Float(_)) => {
                self.on_floats(first.to_float(), second.to_float())
            }
            _ => first.to_decimal().zip(second.to_decimal()).and_then(|(a, b)| self.on_decimals(&a, &b)),
        };
        result
            .map(Value::from)
            .ok_or_else(|| Diagnostic::new("the result is too large, or is not a real number"))
    }

    fn on_integers(self, left: i128, right: i128) -> Option<Number> {
        let floor =
            || Some(left.checked_div(right)? - i128::from(left % right != 0 && (left < 0) != (right < 0)));
        let whole = match self {
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::FloorDivide => floor(),
            Self::Remainder => left.checked_sub(floor()?.checked_mul(right)?),
            Self::Power if right >= 0 => left.checked_pow(right.try_into().ok()?),
            Self::Divide | Self::Power => return self.on_floats(left as f64, right as f64),
        };
        whole.map(Number::Integer)
    }

    fn on_floats(self, left: f64, right: f64) -> Option<Number> {
        let rest = left % right;
        let remainder =
            if rest != 0.0 && (rest < 0.0) != (right < 0.0) { rest + right } else { rest.copysign(right) };
        Some(Number::Float(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::FloorDivide => ((left - remainder) / right).round(),
            Self::Remainder => remainder,
            Self::Power => Some(left.powf(right)).filter(|power| power.is_finite())?,
        }))
    }

    fn on_decimals(self, left: &BigDecimal, right: &BigDecimal) -> Option<Number> {
        let scale = left.fractional_digit_count() + right.fractional_digit_count();
        let exact = match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => (left * right).with_scale(scale),
            Self::Divide if right.is_zero() => return None,
            Self::Divide => left / right,
            Self::FloorDivide => (left / right).with_scale_round(0, RoundingMode::Down),
            Self::Remainder => left % right,
            Self::Power => {
                let float = |decimal: &BigDecimal| Number::Decimal(decimal.clone()).to_float();
                self.on_floats(float(left), float(right))?.to_float().to_string().parse().ok()?
            }
        };
        let kept =
            if exact.digits() > DECIMAL_PRECISION { exact.with_prec(DECIMAL_PRECISION) } else { exact };
        (kept.fractional_digit_count().unsigned_abs() < MAX_DECIMAL_SCALE).then_some(Number::Decimal(kept))
    }

    fn mismatch(self, left: &Value, right: &Value) -> Diagnostic {
        let symbol = match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::FloorDivide => "//",
            Self::Remainder => "%",
            Self::Power => "**",
        };
        let error = Diagnostic::new(format!(
            "`{symbol}` cannot combine {} and {}",
            type_name(left),
            type_name(right)
        ));
        if left.as_str().or(right.as_str()).is_some() {
            return error.hint("join text with `~`, or make a number of it with `| int` or `| float`");
        }
        error
    }
}

/// A dict's keys or items count as a set, and make one of the other operand too.
fn are_sets(left: &Value, right: &Value) -> bool {
    let names = [left, right].map(type_name);
    names == ["set", "set"] || names.iter().any(|name| matches!(*name, "dict_keys" | "dict_items"))
}

fn is_repeatable(value: &Value) -> bool {
    value.as_str().is_some() || downcast::<Sequence>(value).is_some()
}

fn repeat(value: &Value, times: &Value) -> Result<Value> {
    let times = as_integer(times).map_or(0, |times| usize::try_from(times.max(0)).unwrap_or(usize::MAX));
    if let Some(text) = value.as_str() {
        limits::allow_text(text.len().saturating_mul(times))?;
        return Ok(text.repeat(times).into());
    }
    let once = items(value)?;
    let count = once.len().saturating_mul(times);
    limits::allow_items(count)?;
    let flavor = downcast::<Sequence>(value).map_or(Flavor::List, Sequence::flavor);
    Ok(Sequence::value(flavor, once.into_iter().cycle().take(count).collect()))
}
