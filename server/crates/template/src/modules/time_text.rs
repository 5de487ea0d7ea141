//! Dates and times to and from text.

use std::fmt::Write;

use chrono::format::{Parsed, StrftimeItems};
use chrono::{FixedOffset, NaiveDateTime, Timelike};
use tidemark_diagnostic::{Diagnostic, Result};

use super::datetime::{Moment, Parts};
use super::zone::Zone;

/// Python's `strftime`. A directive that is not known is printed as it is.
pub(super) fn format(moment: &Moment, mut pattern: &str) -> String {
    let mut text = String::new();
    while let Some(start) = pattern.find('%') {
        let (literal, rest) = pattern.split_at(start);
        let flags = 1 + usize::from(rest[1..].starts_with(['-', '_', '0']));
        let (directive, rest) = rest.split_at(rest.ceil_char_boundary(flags + 1));
        text.push_str(literal);
        pattern = rest;
        match directive {
            "%f" => _ = write!(text, "{:06}", moment.microsecond()),
            "%z" => text.extend(moment.zone.map(|zone| zone.offset().to_string().replace(':', ""))),
            "%Z" => text.extend(moment.zone.map(Zone::abbreviation)),
            _ if write!(text, "{}", moment.local.format(directive)).is_ok() => {}
            _ => text.push_str(directive),
        }
    }
    text + pattern
}

/// `precision` is `isoformat`'s `timespec`.
pub(super) fn iso(moment: &Moment, separator: &str, precision: &str) -> String {
    let clock = moment.local.format(match precision {
        "hours" => "%H",
        "minutes" => "%H:%M",
        "milliseconds" => "%T%.3f",
        _ if precision == "seconds" || (precision == "auto" && moment.local.nanosecond() == 0) => "%T",
        _ => "%T%.6f",
    });
    let offset = moment.zone.map_or_default(|zone| zone.offset().to_string());
    match moment.parts {
        Parts::Date => moment.local.date().to_string(),
        Parts::Time => format!("{clock}{offset}"),
        Parts::Both => format!("{}{separator}{clock}{offset}", moment.local.date()),
    }
}

/// Python's `strptime`: what the pattern leaves out is taken from midnight of 1 January 1900.
pub(super) fn parse(text: &str, pattern: &str) -> Result<Moment> {
    try_parse(text, &pattern.replace(".%f", "%.f").replace("%f", "%6f").replace("%z", "%#z"))
        .ok_or_else(|| Diagnostic::new(format!("`{text}` does not match the format `{pattern}`")))
}

fn try_parse(text: &str, pattern: &str) -> Option<Moment> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(pattern)).ok()?;
    // A field that the text has set refuses the default, which is what is wanted.
    if parsed.year_mod_100().or(parsed.isoyear()).is_none() {
        _ = parsed.set_year(1900);
    }
    if parsed.ordinal().or(parsed.isoweek()).or(parsed.week_from_mon()).or(parsed.week_from_sun()).is_none() {
        _ = (parsed.set_month(1), parsed.set_day(1));
    }
    _ = (parsed.set_ampm(false), parsed.set_hour12(12), parsed.set_minute(0), parsed.set_second(0));
    let local = NaiveDateTime::new(parsed.to_naive_date().ok()?, parsed.to_naive_time().ok()?);
    let zone = parsed.offset().and_then(FixedOffset::east_opt).map(Zone::Fixed);
    Some(Moment { local, zone, parts: Parts::Both })
}

/// `fromisoformat`
pub(super) fn parse_iso(text: &str, parts: Parts) -> Result<Moment> {
    const CLOCKS: [&str; 4] = ["%T%.f", "%H:%M", "%H%M%S", "%H"];
    let clocks = || CLOCKS.into_iter().flat_map(|clock| [clock.to_owned(), format!("{clock}%#z")]);
    let dates = ["%Y-%m-%d", "%Y%m%d"].into_iter();
    let patterns: Vec<String> = match parts {
        Parts::Time => clocks().collect(),
        Parts::Date => dates.map(str::to_owned).collect(),
        Parts::Both => dates
            .flat_map(|date| clocks().map(move |clock| format!("{date} {clock}")).chain([date.to_owned()]))
            .collect(),
    };
    let spaced = text.replacen('T', " ", 1);
    let moment = patterns.iter().find_map(|pattern| try_parse(&spaced, pattern));
    moment.map(|moment| Moment { parts, ..moment }).ok_or_else(|| {
        Diagnostic::new(format!("`{text}` is not in ISO format"))
            .hint("write it like 2024-01-31 or 2024-01-31T09:30:00")
    })
}
