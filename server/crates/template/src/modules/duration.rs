//! `timedelta`, and arithmetic on dates and times.

use std::cmp::Ordering;

use bigdecimal::ToPrimitive;
use chrono::TimeDelta;
use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::datetime::{Moment, Parts};
use crate::Call;
use crate::value::{self, Arithmetic, Number, Object, downcast};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

pub(super) struct Duration(pub TimeDelta);

impl Duration {
    fn microseconds(&self) -> i64 {
        self.0.num_microseconds().unwrap_or(i64::MAX)
    }

    /// Days, seconds and microseconds. Only the days can be negative.
    fn fields(&self) -> [(&'static str, i64); 3] {
        let rest = self.microseconds().rem_euclid(DAY);
        [
            ("days", self.microseconds().div_euclid(DAY)),
            ("seconds", rest / SECOND),
            ("microseconds", rest % SECOND),
        ]
    }
}

pub(super) fn out_of_range() -> Diagnostic {
    Diagnostic::new("the date or time is out of range")
}

/// A number of microseconds as a `timedelta`.
fn duration(microseconds: &Value) -> Result<Value> {
    let whole = match Number::of(microseconds) {
        Some(Number::Integer(whole)) => whole.to_i64(),
        other => other.and_then(|number| number.to_float().round_ties_even().to_i64()),
    };
    whole.map(|whole| value::object(Duration(TimeDelta::microseconds(whole)))).ok_or_else(out_of_range)
}

pub(super) fn construct(call: &Call) -> Result<Value> {
    let amounts =
        call.bind(["days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks"])?;
    let units = [DAY, SECOND, 1, 1000, 60 * SECOND, 3600 * SECOND, 7 * DAY];
    let total = amounts.into_iter().zip(units).try_fold(Value::from(0), |total, (amount, unit)| {
        Arithmetic::Add
            .apply_to_numbers(&total, &Arithmetic::Multiply.apply_to_numbers(&amount.or(0), &unit.into())?)
    })?;
    duration(&total)
}

/// `None` if the operator does not apply to these values.
pub(crate) fn date_arithmetic(operator: Arithmetic, left: &Value, right: &Value) -> Result<Option<Value>> {
    use Arithmetic::{Add, Divide, FloorDivide, Multiply, Remainder, Subtract};
    let moments = (downcast::<Moment>(left), downcast::<Moment>(right));
    let lengths = [left, right].map(|side| downcast::<Duration>(side).map(Duration::microseconds));
    let apply = |first: i64, second: &Value| operator.apply_to_numbers(&first.into(), second);
    Ok(Some(match (operator, moments, lengths) {
        (Subtract, (Some(first), Some(second)), _) => match first.since(second) {
            Some(difference) => value::object(Duration(difference)),
            None => bail!(
                "to subtract, both must be dates, or datetimes that both have a time zone or both lack one"
            ),
        },
        (Add, (Some(moment), _), [_, Some(length)]) | (Add, (_, Some(moment)), [Some(length), _]) => {
            shift(moment, length, 1)?
        }
        (Subtract, (Some(moment), _), [_, Some(length)]) => shift(moment, length, -1)?,
        (Add | Subtract | Remainder, _, [Some(first), Some(second)]) => {
            duration(&apply(first, &second.into())?)?
        }
        (Divide | FloorDivide, _, [Some(first), Some(second)]) => apply(first, &second.into())?,
        (Multiply | Divide | FloorDivide, _, [Some(length), None]) => duration(&apply(length, right)?)?,
        (Multiply, _, [None, Some(length)]) => duration(&apply(length, left)?)?,
        _ => return Ok(None),
    }))
}

fn shift(moment: &Moment, microseconds: i64, sign: i32) -> Result<Value> {
    let step = match moment.parts {
        Parts::Date => TimeDelta::days(microseconds.div_euclid(DAY)),
        Parts::Both => TimeDelta::microseconds(microseconds),
        Parts::Time => bail!("a timedelta cannot be added to a time of day"),
    };
    let local = step.checked_mul(sign).and_then(|step| moment.local.checked_add_signed(step));
    Moment { local: local.ok_or_else(out_of_range)?, ..*moment }.checked()
}

impl Object for Duration {
    fn type_name(&self) -> &'static str {
        "timedelta"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.fields().into_iter().find(|(field, _)| *field == name).map(|(_, amount)| amount.into())
    }

    fn is_true(&self) -> bool {
        !self.0.is_zero()
    }

    fn method(&self, name: &str, _: &Call) -> Result<Option<Value>> {
        Ok((name == "total_seconds").then(|| (self.microseconds() as f64 / 1e6).into()))
    }

    fn text(&self) -> Result<String> {
        let [(_, days), (_, seconds), (_, microseconds)] = self.fields();
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let fraction = if microseconds == 0 { String::new() } else { format!(".{microseconds:06}") };
        Ok(format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60))
    }

    fn repr(&self) -> Result<String> {
        let fields = self.fields().into_iter().filter(|(_, amount)| *amount != 0);
        let fields = fields.map(|(field, amount)| format!("{field}={amount}")).join(", ");
        Ok(format!("datetime.timedelta({})", if fields.is_empty() { "0" } else { &fields }))
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        downcast::<Self>(other).map(|other| self.0.cmp(&other.0))
    }
}
