//! Gives an unquoted scalar its YAML 1.1 type.

use chrono::{FixedOffset, NaiveDate, NaiveDateTime};

use super::Kind;

/// The typed value of an unquoted scalar, or `None` if it is text.
pub(super) fn resolve(text: &str) -> Option<Kind> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Kind::Null),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(Kind::Bool(true)),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(Kind::Bool(false)),
        ".nan" | ".NaN" | ".NAN" => Some(Kind::Float(f64::NAN)),
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            number(text).or_else(|| timestamp(text))
        }
        _ => None,
    }
}

fn number(text: &str) -> Option<Kind> {
    let negative = text.starts_with('-');
    let unsigned = text.trim_prefix(['-', '+']);
    if let Some(value) = integer(unsigned) {
        return Some(Kind::Integer(if negative { -value } else { value }));
    }
    // `-.5` is text, although `.5` and `-.inf` are numbers.
    let bare_fraction = unsigned.strip_prefix('.').is_some_and(starts_with_digit);
    let value = float(unsigned).filter(|_| !bare_fraction || unsigned == text)?;
    Some(Kind::Float(if negative { -value } else { value }))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

fn only_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|digit| digit == '_' || digit.is_digit(radix))
}

fn digits(text: &str, radix: u32) -> Option<i64> {
    only_digits(text, radix).then(|| i64::from_str_radix(&text.replace('_', ""), radix).ok())?
}

fn integer(text: &str) -> Option<i64> {
    if let Some(rest) = text.strip_prefix("0b") {
        digits(rest, 2)
    } else if let Some(rest) = text.strip_prefix("0x") {
        digits(rest, 16)
    } else if text.starts_with('0') {
        digits(text, 8)
    } else {
        base_sixty(text)
    }
}

/// A decimal number, or one like `1:30`, which is 90.
fn base_sixty(text: &str) -> Option<i64> {
    let mut parts = text.split(':');
    let first = digits(parts.next().filter(|part| starts_with_digit(part))?, 10)?;
    parts.try_fold(first, |total, part| {
        let value = digits(part, 10).filter(|value| *value < 60 && part.len() <= 2)?;
        total.checked_mul(60)?.checked_add(value)
    })
}

fn float(text: &str) -> Option<f64> {
    if matches!(text, ".inf" | ".Inf" | ".INF") {
        return Some(f64::INFINITY);
    }
    let (whole, rest) = text.split_once('.')?;
    let (fraction, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "+0"));
    if !only_digits(fraction, 10) || !exponent.starts_with(['+', '-']) {
        return None;
    }
    if whole.contains(':') {
        return format!("{}.{}", base_sixty(whole)?, fraction.replace('_', "")).parse().ok();
    }
    let leading = if whole.is_empty() { fraction } else { whole };
    (starts_with_digit(leading) && only_digits(whole, 10)).then(|| text.replace('_', "").parse().ok())?
}

fn timestamp(text: &str) -> Option<Kind> {
    if text.as_bytes().get(4) != Some(&b'-') || !starts_with_digit(text) {
        return None;
    }
    let Some((date, rest)) = text.split_once(['T', 't', ' ']) else {
        return text.parse::<NaiveDate>().ok().filter(|_| text.len() == 10).map(Kind::Date);
    };
    let (time, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
    let time = NaiveDateTime::parse_from_str(&format!("{date} {}", time.trim()), "%Y-%m-%d %H:%M:%S%.f");
    let offset = if zone.is_empty() { None } else { Some(offset(zone)?) };
    Some(Kind::Timestamp(time.ok()?, offset))
}

fn offset(zone: &str) -> Option<FixedOffset> {
    if zone == "Z" {
        return FixedOffset::east_opt(0);
    }
    let clock = zone.strip_prefix(['+', '-'])?;
    let (hours, minutes) = clock.split_once(':').unwrap_or((clock, "0"));
    let seconds = i32::from(hours.parse::<u8>().ok()?) * 3600 + i32::from(minutes.parse::<u8>().ok()?) * 60;
    FixedOffset::east_opt(if zone.starts_with('-') { -seconds } else { seconds })
}
