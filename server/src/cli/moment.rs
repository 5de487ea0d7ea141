//! Times and spans as they are typed on a command line.

use chrono::{DateTime, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use tidemark_diagnostic::{Diagnostic, Result};

/// A date or a time, in UTC unless it has an offset.
pub fn parse(text: &str) -> Result<DateTime<Utc>> {
    let text = text.trim();
    let joined = text.replacen(' ', "T", 1);
    let naive = || joined.parse().or_else(|_| NaiveDateTime::parse_from_str(&joined, "%FT%R"));
    let day = || text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN));
    text.parse().or_else(|_| naive().or_else(|_| day()).map(|time| time.and_utc())).map_err(|_| {
        Diagnostic::new(format!("`{text}` is not a date or a time"))
            .hint("write 2025-03-01 or 2025-03-01T08:00:00")
    })
}

/// `3 days` up to now, or `{start: …, end: …}`.
pub fn parse_span(text: &str) -> Result<(DateTime<Utc>, DateTime<Utc>)> {
    let unreadable = || {
        Diagnostic::new(format!("`{text}` is not a span of time")).hint(
            "write a count of hours, days, weeks, months or years, such as \"3 days\", or \"{start: …, end: …}\"",
        )
    };
    if text.trim_start().starts_with('{') {
        let ends = tidemark_project::parse_vars(text, "--sample")?;
        let end = |key| parse(ends.get(key).and_then(|end| end.as_str()).ok_or_else(unreadable)?);
        return Ok((end("start")?, end("end")?));
    }
    let (count, unit) = text.trim().split_once(' ').ok_or_else(unreadable)?;
    let (count, now): (u32, _) = (count.parse().map_err(|_| unreadable())?, Utc::now());
    let start = match unit.trim().to_lowercase().trim_end_matches('s') {
        "hour" => now.checked_sub_signed(TimeDelta::hours(count.into())),
        "day" => now.checked_sub_signed(TimeDelta::days(count.into())),
        "week" => now.checked_sub_signed(TimeDelta::weeks(count.into())),
        "month" => now.checked_sub_months(Months::new(count)),
        "year" => now.checked_sub_months(Months::new(count.saturating_mul(12))),
        _ => None,
    };
    Ok((start.ok_or_else(unreadable)?, now))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_may_be_typed_in_several_ways() {
        for text in
            ["2025-03-01T08:00:00", "2025-03-01 08:00", " 2025-03-01T08:00", "2025-03-01 10:00:00+02:00"]
        {
            assert_eq!(parse(text).unwrap().to_rfc3339(), "2025-03-01T08:00:00+00:00", "{text}");
        }
    }

    #[test]
    fn a_span_beyond_the_calendar_is_refused() {
        let (start, end) = parse_span("2 Weeks").unwrap();
        assert_eq!(end - start, TimeDelta::days(14));
        assert!(["4294967295 weeks", "4294967295 years"].iter().all(|text| parse_span(text).is_err()));
    }
}
