//! Column types that hold two sets of values without rounding or cutting either.
//!
//! Types are spelt as `format_type` spells them, which is how [`Column::data_type`] has them.

use itertools::Itertools;
use tidemark_diagnostic::Result;

use crate::swap::Swap;
use crate::{Column, Ident, Relation, Session};

const MAX_NUMERIC_DIGITS: i32 = 1000;
const FULL_TIME_PRECISION: i32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    /// By how many decimal digits its largest value has.
    Integer(i32),
    /// The digits before and after the point.
    Numeric(Option<(i32, i32)>),
    Real,
    Double,
    Text(Option<i32>),
    Padded(i32),
    Date,
    Timestamp {
        digits: i32,
        has_zone: bool,
    },
    Time {
        digits: i32,
        has_zone: bool,
    },
    Json,
}

impl Type {
    fn parse(written: &str) -> Option<Self> {
        let (name, modifiers) = match written.split_once('(') {
            Some((start, rest)) => {
                let (inside, end) = rest.split_once(')')?;
                let numbers = inside.split(',').map(|number| number.trim().parse().ok());
                (format!("{start}{end}"), numbers.collect::<Option<Vec<i32>>>()?)
            }
            None => (written.to_owned(), Vec::new()),
        };
        let first = modifiers.first().copied();
        let (digits, has_zone) = (first.unwrap_or(FULL_TIME_PRECISION), name.ends_with("with time zone"));
        Some(match name.as_str() {
            "smallint" => Self::Integer(5),
            "integer" => Self::Integer(10),
            "bigint" => Self::Integer(19),
            "numeric" => {
                let scale = modifiers.get(1).copied().unwrap_or(0);
                Self::Numeric(first.map(|precision| (precision.saturating_sub(scale), scale)))
            }
            "real" => Self::Real,
            "double precision" => Self::Double,
            "text" | "character varying" | "bpchar" => Self::Text(first),
            "character" => Self::Padded(first.unwrap_or(1)),
            "date" => Self::Date,
            "timestamp without time zone" | "timestamp with time zone" => {
                Self::Timestamp { digits, has_zone }
            }
            "time without time zone" | "time with time zone" => Self::Time { digits, has_zone },
            "json" | "jsonb" => Self::Json,
            _ => return None,
        })
    }

    fn join(self, other: Self) -> Option<Self> {
        self.join_in_order(other).or_else(|| other.join_in_order(self))
    }

    fn join_in_order(self, other: Self) -> Option<Self> {
        use Type::{Date, Double, Integer, Json, Numeric, Padded, Real, Text, Time, Timestamp};
        Some(match (self, other) {
            (Integer(a), Integer(b)) => Integer(a.max(b)),
            (Integer(digits), Numeric(_)) => return Numeric(Some((digits, 0))).join_in_order(other),
            (Numeric(Some(a)), Numeric(Some(b))) => {
                let (whole, scale) = (a.0.max(b.0), a.1.max(b.1));
                Numeric((whole.saturating_add(scale) <= MAX_NUMERIC_DIGITS).then_some((whole, scale)))
            }
            (Integer(..=5), Real) => Real,
            (Integer(..=10) | Real, Double) | (Integer(..=10), Real) => Double,
            (Integer(_) | Numeric(_), Real | Double | Numeric(_)) => Numeric(None),
            (Padded(a), Padded(b)) => Padded(a.max(b)),
            (Padded(length), Text(limit)) => Text(limit.map(|limit| limit.max(length))),
            (Text(a), Text(b)) => Text(a.zip(b).map(|(a, b)| a.max(b))),
            (Date, Timestamp { .. }) | (Json, Json) => other,
            (Timestamp { digits: a, has_zone: x }, Timestamp { digits: b, has_zone: y }) => {
                Timestamp { digits: a.max(b), has_zone: x || y }
            }
            (Time { digits: a, has_zone: x }, Time { digits: b, has_zone: y }) => {
                Time { digits: a.max(b), has_zone: x || y }
            }
            _ => return None,
        })
    }

    /// Spells the types that a join can give without being either side.
    fn spell(self) -> Option<String> {
        let clock = |name: &str, digits: i32, has_zone: bool| {
            let digits = if digits == FULL_TIME_PRECISION { String::new() } else { format!("({digits})") };
            format!("{name}{digits} {} time zone", if has_zone { "with" } else { "without" })
        };
        Some(match self {
            Self::Numeric(Some((whole, scale))) => format!("numeric({},{scale})", whole + scale),
            Self::Numeric(None) => "numeric".into(),
            Self::Double => "double precision".into(),
            Self::Text(Some(length)) => format!("character varying({length})"),
            Self::Timestamp { digits, has_zone } => clock("timestamp", digits, has_zone),
            Self::Time { digits, has_zone } => clock("time", digits, has_zone),
            _ => return None,
        })
    }
}

/// The narrowest type that holds every value of both: `stored` itself whenever it will do. `None` for
/// unrelated types, such as a number and a date, unless `stored` is unlimited text.
pub fn common_type(stored: &str, incoming: &str) -> Option<String> {
    if stored == incoming || Type::parse(stored) == Some(Type::Text(None)) {
        return Some(stored.to_owned());
    }
    if let (Some(stored), Some(incoming)) = (stored.strip_suffix("[]"), incoming.strip_suffix("[]")) {
        return common_type(stored, incoming).map(|element| element + "[]");
    }
    let (old, new) = (Type::parse(stored)?, Type::parse(incoming)?);
    match old.join(new)? {
        joined if joined == old => Some(stored.to_owned()),
        joined if joined == new => Some(incoming.to_owned()),
        joined => joined.spell(),
    }
}

pub fn is_text(data_type: &str) -> bool {
    matches!(Type::parse(data_type), Some(Type::Text(_) | Type::Padded(_)))
}

pub fn is_number_or_time(data_type: &str) -> bool {
    use Type::{Date, Integer, Numeric, Timestamp};
    matches!(Type::parse(data_type), Some(Integer(_) | Numeric(_) | Date | Timestamp { .. }))
}

/// Whether a plain insert converts `from` to `to` just as [`cast`] would.
pub fn is_assignable(from: &str, to: &str) -> bool {
    (is_text(to) || common_type(to, from).is_some()) && !needs_text(from, to)
}

fn needs_text(from: &str, to: &str) -> bool {
    let element = |data_type: &str| Type::parse(data_type.trim_end_matches("[]"));
    matches!((element(from), element(to)), (Some(Type::Real | Type::Double), Some(Type::Numeric(_))))
}

/// `value` as type `to`. Floats go by way of text, since their direct cast to numeric drops digits.
pub fn cast(value: &str, from: &str, to: &str) -> String {
    if from == to {
        return value.to_owned();
    }
    let value = if needs_text(from, to) { exact_text(value, from) } else { format!("({value})") };
    format!("{value}::{to}")
}

/// `value` as text that reads back the same. Some hosts set `extra_float_digits` to 0, which rounds a
/// float's own text; changing that for the session would change the project's SQL too.
pub fn exact_text(value: &str, data_type: &str) -> String {
    let plain = format!("({value})::text");
    // Rounding a float beyond `large` could take it out of range.
    let (decimals, large) = match Type::parse(data_type) {
        Some(Type::Real) => (6..8, "1e38"),
        Some(Type::Double) => (15..16, "1e308"),
        _ => return plain,
    };
    let spelt = |decimals| format!("ltrim(to_char(({value})::float8, '9.{}EEEE'))", "9".repeat(decimals));
    let shorter = std::iter::once(plain.clone()).chain(decimals.clone().map(spelt));
    let shorter = shorter.map(|text| format!("when {text}::{data_type} = ({value}) then {text}")).join(" ");
    let longest = spelt(decimals.end);
    format!(
        "(case when current_setting('extra_float_digits')::int > 0 or abs({value}) >= 'infinity' then {plain}
               when abs({value}) > {large} then {longest}
               {shorter} else {longest} end)"
    )
}

impl Session {
    /// Whether every value of `column` in `relation` comes back unchanged from type `to`.
    pub fn values_fit(&self, relation: &Relation, column: &Column, to: &str) -> Result<bool> {
        let (name, from) = (column.name.to_string(), &column.data_type);
        let returned = cast(&cast(&name, from, to), to, from);
        let sql = format!("select from {relation} where {returned} is distinct from {name} limit 1");
        match self.attempt(|| self.execute(&sql)) {
            Ok(misfits) => Ok(misfits == 0),
            // A value out of range, or types with no cast or no equality.
            Err(error)
                if error.code.as_deref().is_some_and(|c| c.starts_with("22") || c.starts_with("428")) =>
            {
                Ok(false)
            }
            Err(error) => Err(error),
        }
    }
}

impl Swap<'_> {
    /// Gives columns of `target` new types in place, keeping their order, indexes and views.
    pub fn retype(&self, target: &Relation, changes: &[(&Column, String)]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let names: Vec<Ident> = changes.iter().map(|(column, _)| column.name.clone()).collect();
        let actions: Vec<String> = changes.iter().map(|(column, to)| retype_action(column, to)).collect();
        self.alter(target, &names, &actions.join(", "))
    }
}

/// The part of an `alter table` that gives `column` the type `to`.
pub fn retype_action(column: &Column, to: &str) -> String {
    let Column { name, data_type, .. } = column;
    format!("alter column {name} type {to} using {}", cast(&name.to_string(), data_type, to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_type_that_loses_nothing() {
        let cases = [
            ("integer", "bigint", "bigint"),
            ("integer", "numeric", "numeric"),
            ("integer", "numeric(6,2)", "numeric(12,2)"),
            ("numeric(10,2)", "numeric(6,4)", "numeric(12,4)"),
            ("integer", "real", "double precision"),
            ("bigint", "double precision", "numeric"),
            ("character varying(4)", "character varying(20)", "character varying(20)"),
            ("character(9)", "character varying(4)", "character varying(9)"),
            ("character varying(4)", "text", "text"),
            ("date", "timestamp(0) without time zone", "timestamp(0) without time zone"),
            ("timestamp(0) with time zone", "timestamp without time zone", "timestamp with time zone"),
            ("integer[]", "bigint[]", "bigint[]"),
        ];
        for (a, b, common) in cases {
            assert_eq!(common_type(a, b).as_deref(), Some(common), "{a} and {b}");
            assert_eq!(common_type(b, a).as_deref(), Some(common), "{b} and {a}");
        }
    }

    #[test]
    fn only_stored_text_takes_an_unrelated_type() {
        assert_eq!(common_type("text", "date").as_deref(), Some("text"));
        assert_eq!(common_type("date", "text"), None);
        assert_eq!(common_type("integer", "boolean"), None);
    }
}
