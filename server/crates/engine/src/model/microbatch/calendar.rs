//! The periods of a microbatch model, in UTC.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, TimeDelta, Timelike, Utc};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_project::{Batch, Node};

/// About eleven years of hours.
const MOST_BATCHES: usize = 100_000;

type Moment = DateTime<Utc>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Size {
    Hour,
    Day,
    Month,
    Year,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Calendar {
    size: Size,
    /// The start of the first batch.
    pub begin: Moment,
    lookback: u32,
}

impl Calendar {
    pub fn of(node: &Node) -> Result<Self> {
        let config = &node.config;
        let needs = |key: &str, form: &str| {
            Diagnostic::new(format!("a microbatch model needs a valid `{key}`"))
                .hint(format!("set it to {form}"))
        };
        config.str("event_time").ok_or_else(|| needs("event_time", "the column that dates a row"))?;
        let size = match config.str("batch_size") {
            Some("hour") => Size::Hour,
            Some("day") => Size::Day,
            Some("month") => Size::Month,
            Some("year") => Size::Year,
            _ => return Err(needs("batch_size", "hour, day, month or year")),
        };
        let begin = config
            .str("begin")
            .and_then(parse)
            .ok_or_else(|| needs("begin", "a date, such as '2024-03-01'"))?;
        let lookback = u32::try_from(config.integer("lookback").unwrap_or(1))
            .map_err(|_| needs("lookback", "a number of batches, from 0"))?;
        let calendar = Self { size, begin, lookback };
        Ok(Self { begin: calendar.floor(begin), ..calendar })
    }

    /// The start of the period that holds `moment`.
    pub fn floor(&self, moment: Moment) -> Moment {
        let (month, day, hour) = match self.size {
            Size::Hour => (moment.month(), moment.day(), moment.hour()),
            Size::Day => (moment.month(), moment.day(), 0),
            Size::Month => (moment.month(), 1, 0),
            Size::Year => (1, 1, 0),
        };
        let start =
            NaiveDate::from_ymd_opt(moment.year(), month, day).and_then(|date| date.and_hms_opt(hour, 0, 0));
        start.map_or(moment, |start| start.and_utc())
    }

    /// The start of the period `periods` after the one that holds `moment`; negative for earlier ones.
    fn step(&self, moment: Moment, periods: i64) -> Option<Moment> {
        let start = self.floor(moment);
        let months = |each: u64| {
            let months = Months::new(u32::try_from(periods.unsigned_abs().checked_mul(each)?).ok()?);
            if periods < 0 { start.checked_sub_months(months) } else { start.checked_add_months(months) }
        };
        match self.size {
            Size::Hour => start.checked_add_signed(TimeDelta::try_hours(periods)?),
            Size::Day => start.checked_add_signed(TimeDelta::try_days(periods)?),
            Size::Month => months(1),
            Size::Year => months(12),
        }
    }

    /// Where a run at `now` starts on an existing table: `lookback` periods ago or, if runs were missed,
    /// where the first of them would have started.
    pub fn resume_from(&self, now: Moment, complete_until: Option<Moment>) -> Moment {
        let back = |from, periods: u32| self.step(from, -i64::from(periods)).unwrap_or(self.begin);
        let usual = back(now, self.lookback);
        complete_until
            .map_or(usual, |until| usual.min(back(until, self.lookback.saturating_sub(1)).max(self.begin)))
    }

    /// The whole periods that cover `start..end`; at least one.
    pub fn batches(&self, start: Moment, end: Moment) -> Result<Vec<Batch>> {
        let id_format = match self.size {
            Size::Hour => "%Y%m%dT%H",
            Size::Day => "%Y%m%d",
            Size::Month => "%Y%m",
            Size::Year => "%Y",
        };
        let (mut batches, mut start) = (Vec::new(), self.floor(start));
        while batches.is_empty() || start < end {
            let next = self.step(start, 1).filter(|_| batches.len() < MOST_BATCHES).ok_or_else(|| {
                Diagnostic::new(format!("this run would need more than {MOST_BATCHES} batches"))
                    .hint("choose a later `begin` or a larger `batch_size`")
            })?;
            batches.push(Batch { id: start.format(id_format).to_string(), start, end: next });
            start = next;
        }
        Ok(batches)
    }
}

/// A written offset is ignored, as in dbt: the date and the hour are taken to be UTC.
fn parse(text: &str) -> Option<Moment> {
    let text = text.trim().replacen('T', " ", 1);
    let timed = NaiveDateTime::parse_and_remainder(&text, "%Y-%m-%d %H:%M").map(|(moment, _)| moment).ok();
    timed
        .or_else(|| NaiveDate::parse_from_str(&text, "%Y-%m-%d").ok()?.and_hms_opt(0, 0, 0))
        .map(|at| at.and_utc())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Moment {
        parse(text).unwrap()
    }

    fn calendar(size: Size, lookback: u32) -> Calendar {
        Calendar { size, begin: at("2020-01-01"), lookback }
    }

    #[test]
    fn covers_a_span_with_whole_periods() {
        let ids = |size, start, end| -> Vec<String> {
            calendar(size, 1).batches(at(start), at(end)).unwrap().into_iter().map(|batch| batch.id).collect()
        };
        assert_eq!(ids(Size::Month, "2023-12-31", "2024-02-01T00:01:00"), ["202312", "202401", "202402"]);
        assert_eq!(ids(Size::Day, "2024-02-28", "2024-03-01"), ["20240228", "20240229"]);
        assert_eq!(ids(Size::Hour, "2024-02-28 23:30", "2024-02-29"), ["20240228T23"]);
    }

    #[test]
    fn resumes_where_the_first_missed_run_would_have() {
        let from = |lookback, until| {
            calendar(Size::Day, lookback).resume_from(at("2024-03-10 08:00"), Some(at(until)))
        };
        assert_eq!(from(1, "2024-03-10"), at("2024-03-09"));
        assert_eq!(from(1, "2024-03-09"), at("2024-03-09"));
        assert_eq!(from(3, "2024-03-09"), at("2024-03-07"));
        assert_eq!(from(1, "2024-03-04"), at("2024-03-04"));
        assert_eq!(from(3, "2024-03-04"), at("2024-03-02"));
    }
}
