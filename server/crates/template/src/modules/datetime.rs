//! `modules.datetime`: dates, times of day and datetimes.

use std::cmp::Ordering;

use bigdecimal::ToPrimitive;
use chrono::{DateTime, Datelike, FixedOffset, Local, NaiveDate, NaiveDateTime, NaiveTime, SubsecRound};
use chrono::{TimeDelta, TimeZone, Timelike, Utc};
use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::Result;

use super::duration::{self, Duration, out_of_range};
use super::time_text;
use super::zone::Zone;
use crate::value::{self, Builtin, Members, Number, Object, downcast};
use crate::{Argument, Call};

const FIELDS: [&str; 7] = ["year", "month", "day", "hour", "minute", "second", "microsecond"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parts {
    Date,
    Time,
    Both,
}

/// A `date`, a `time` or a `datetime`. A date is at midnight, and a time is on 1 January 1900.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub local: NaiveDateTime,
    pub zone: Option<Zone>,
    pub parts: Parts,
}

/// A `datetime` in UTC, such as `run_started_at`.
pub fn timestamp(moment: DateTime<Utc>) -> Value {
    datetime(moment.naive_utc(), Some(Zone::utc().offset()))
}

pub(crate) fn datetime(local: NaiveDateTime, offset: Option<FixedOffset>) -> Value {
    value::object(Moment { local: local.trunc_subsecs(6), zone: offset.map(Zone::Fixed), parts: Parts::Both })
}

pub(crate) fn date(date: NaiveDate) -> Value {
    value::object(Moment { local: date.into(), zone: None, parts: Parts::Date })
}

/// `None` if the value is not a date or a time.
pub(crate) fn strftime(value: &Value, pattern: &str) -> Option<String> {
    downcast::<Moment>(value).map(|moment| time_text::format(moment, pattern))
}

impl Moment {
    fn origin(parts: Parts) -> Self {
        Self { local: NaiveDate::from_yo_opt(1900, 1).unwrap_or_default().into(), zone: None, parts }
    }

    /// An instant on the clocks of `zone`, or on this machine's without one.
    pub fn in_zone(utc: NaiveDateTime, zone: Option<Zone>) -> Result<Value> {
        let zone = zone.map(|zone| zone.at(utc));
        let offset = zone.map_or_else(|| Local.offset_from_utc_datetime(&utc), Zone::offset);
        let local = utc.checked_add_offset(offset).ok_or_else(out_of_range)?.trunc_subsecs(6);
        Self { local, zone, parts: Parts::Both }.checked()
    }

    pub fn checked(self) -> Result<Value> {
        if (1..=9999).contains(&self.local.year()) { Ok(value::object(self)) } else { Err(out_of_range()) }
    }

    /// A datetime without a zone is in this machine's.
    pub fn utc(&self) -> NaiveDateTime {
        let offset =
            self.zone.map(Zone::offset).or_else(|| Local.offset_from_local_datetime(&self.local).earliest());
        offset.and_then(|offset| self.local.checked_sub_offset(offset)).unwrap_or(self.local)
    }

    pub fn microsecond(&self) -> u32 {
        self.local.nanosecond() / 1000
    }

    /// `None` if Python would refuse to compare the two.
    pub fn since(&self, other: &Self) -> Option<TimeDelta> {
        match (self.zone, other.zone) {
            _ if self.parts != other.parts => None,
            (Some(_), Some(_)) => Some(self.utc() - other.utc()),
            (None, None) => Some(self.local - other.local),
            _ => None,
        }
    }

    fn fields(&self) -> [u32; 7] {
        let at = self.local;
        [
            at.year().unsigned_abs(),
            at.month(),
            at.day(),
            at.hour(),
            at.minute(),
            at.second(),
            self.microsecond(),
        ]
    }

    /// The positions in [`FIELDS`] that this kind has.
    fn own_fields(&self) -> std::ops::Range<usize> {
        match self.parts {
            Parts::Date => 0..3,
            Parts::Time => 3..7,
            Parts::Both => 0..7,
        }
    }

    /// A copy with the fields that the call gives. The constructors and `replace` take the same arguments.
    fn replaced(&self, call: &Call) -> Result<Value> {
        let (mut fields, mut zone) = (self.fields(), self.zone);
        let (given, tzinfo): (Vec<Argument>, _) = match self.parts {
            Parts::Date => (call.bind(["year", "month", "day"])?.into(), None),
            Parts::Time => {
                let [given @ .., tzinfo] =
                    call.bind(["hour", "minute", "second", "microsecond", "tzinfo"])?;
                (given.into(), Some(tzinfo))
            }
            Parts::Both => {
                let [given @ .., tzinfo] =
                    call.bind(["year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo"])?;
                (given.into(), Some(tzinfo))
            }
        };
        for (index, argument) in self.own_fields().zip(given).filter(|(_, argument)| argument.get().is_some())
        {
            fields[index] = argument.integer()?;
        }
        if let Some(tzinfo) = tzinfo.filter(|tzinfo| tzinfo.get().is_some()) {
            zone = optional_zone(tzinfo)?;
        }
        let [year, month, day, hour, minute, second, microsecond] = fields;
        let date = NaiveDate::from_ymd_opt(year.cast_signed(), month, day);
        let local = date.and_then(|date| date.and_hms_micro_opt(hour, minute, second, microsecond));
        Self { local: local.ok_or_else(out_of_range)?, zone, parts: self.parts }.checked()
    }

    fn calendar_method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let weekday = self.local.weekday().number_from_monday();
        Ok(Some(match name {
            "weekday" => (weekday - 1).into(),
            "isoweekday" => weekday.into(),
            "isocalendar" => {
                let week = self.local.iso_week();
                value::named_tuple([
                    ("year", week.year().into()),
                    ("week", week.week().into()),
                    ("weekday", weekday.into()),
                ])
            }
            "timetuple" => {
                let names = ["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec"];
                let rest = [("tm_wday", weekday - 1), ("tm_yday", self.local.ordinal())];
                value::named_tuple(
                    names
                        .into_iter()
                        .zip(self.fields())
                        .chain(rest)
                        .map(|(name, field)| (name, field.into())),
                )
            }
            "toordinal" => self.local.num_days_from_ce().into(),
            "ctime" => time_text::format(self, "%c").into(),
            _ if self.parts == Parts::Date => return Ok(None),
            "date" => date(self.local.date()),
            "time" => {
                let local = Self::origin(Parts::Time).local.date().and_time(self.local.time());
                value::object(Self { local, ..Self::origin(Parts::Time) })
            }
            "timestamp" => (self.utc().and_utc().timestamp_micros() as f64 / 1e6).into(),
            "astimezone" => {
                let machine = || Zone::Fixed(Local.offset_from_utc_datetime(&self.utc()));
                Self::in_zone(self.utc(), Some(optional_zone(call.only("tz")?)?.unwrap_or_else(machine)))?
            }
            _ => return Ok(None),
        }))
    }
}

impl Object for Moment {
    fn type_name(&self) -> &'static str {
        match self.parts {
            Parts::Date => "date",
            Parts::Time => "time",
            Parts::Both => "datetime",
        }
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        if name == "tzinfo" && self.parts != Parts::Date {
            return Some(self.zone.map(value::object).into());
        }
        let field =
            self.own_fields().find(|index| FIELDS[*index] == name).map(|index| self.fields()[index].into());
        field.or_else(|| class(self.parts).attribute(name))
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        Ok(Some(match name {
            "strftime" => time_text::format(self, call.only("format")?.text()?).into(),
            "isoformat" => {
                let [separator, precision] = call.bind(["sep", "timespec"])?;
                time_text::iso(
                    self,
                    separator.optional_text()?.unwrap_or("T"),
                    precision.optional_text()?.unwrap_or("auto"),
                )
                .into()
            }
            "replace" => self.replaced(call)?,
            "utcoffset" => self.zone.map(|zone| value::object(Duration(zone.shift()))).into(),
            "tzname" => self.zone.map(Zone::abbreviation).into(),
            _ if self.parts == Parts::Time => return Ok(None),
            _ => return self.calendar_method(name, call),
        }))
    }

    fn method_names(&self) -> &'static [&'static str] {
        match self.parts {
            Parts::Date => &["isocalendar", "isoformat", "isoweekday", "replace", "strftime", "weekday"],
            Parts::Time => &["isoformat", "replace", "strftime"],
            Parts::Both => {
                &["astimezone", "date", "isoformat", "replace", "strftime", "time", "timestamp", "weekday"]
            }
        }
    }

    fn text(&self) -> Result<String> {
        Ok(time_text::iso(self, " ", "auto"))
    }

    fn repr(&self) -> Result<String> {
        let mut fields = self.fields()[self.own_fields()].to_vec();
        for _seconds_and_microseconds in 0..2 {
            fields.pop_if(|last| *last == 0);
        }
        let zone = self.zone.map(|zone| zone.repr()).transpose()?.map(|zone| format!(", tzinfo={zone}"));
        Ok(format!("datetime.{}({}{})", self.type_name(), fields.iter().join(", "), zone.unwrap_or_default()))
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        self.since(downcast(other)?).map(|difference| difference.cmp(&TimeDelta::zero()))
    }
}

fn optional_zone(argument: Argument) -> Result<Option<Zone>> {
    argument.given().map(|_| argument.object("a time zone").copied()).transpose()
}

fn construct(parts: Parts, call: &Call) -> Result<Value> {
    if parts != Parts::Time {
        call.pick(["year", "month", "day"]).into_iter().try_for_each(|field| field.required().map(drop))?;
    }
    Moment::origin(parts).replaced(call)
}

fn from_timestamp(seconds: Argument) -> Result<NaiveDateTime> {
    let microseconds =
        Number::of(seconds.required()?).and_then(|seconds| (seconds.to_float() * 1e6).round().to_i64());
    microseconds
        .and_then(DateTime::from_timestamp_micros)
        .map(|moment| moment.naive_utc())
        .ok_or_else(out_of_range)
}

fn from_iso(parts: Parts, call: &Call) -> Result<Value> {
    time_text::parse_iso(call.only("string")?.text()?, parts)?.checked()
}

fn combine(call: &Call) -> Result<Value> {
    let [day, clock, zone] = call.bind(["date", "time", "tzinfo"])?;
    let (day, clock): (&Moment, &Moment) = (day.object("a date")?, clock.object("a time")?);
    let local = day.local.date().and_time(clock.local.time());
    Moment { local, zone: optional_zone(zone)?.or(clock.zone), parts: Parts::Both }.checked()
}

const DATE_FUNCTIONS: &[(&str, Builtin)] = &[
    ("today", |_| Ok(date(Local::now().date_naive()))),
    ("fromisoformat", |call| from_iso(Parts::Date, call)),
    ("fromtimestamp", |call| {
        Ok(date(Local.from_utc_datetime(&from_timestamp(call.only("timestamp")?)?).date_naive()))
    }),
    ("fromordinal", |call| {
        NaiveDate::from_num_days_from_ce_opt(call.only("ordinal")?.integer()?)
            .map(date)
            .ok_or_else(out_of_range)
    }),
];

const TIME_FUNCTIONS: &[(&str, Builtin)] = &[("fromisoformat", |call| from_iso(Parts::Time, call))];

const DATETIME_FUNCTIONS: &[(&str, Builtin)] = &[
    ("now", |call| Moment::in_zone(Utc::now().naive_utc(), optional_zone(call.only("tz")?)?)),
    ("today", |_| Moment::in_zone(Utc::now().naive_utc(), None)),
    ("utcnow", |_| Ok(datetime(Utc::now().naive_utc(), None))),
    ("fromisoformat", |call| from_iso(Parts::Both, call)),
    ("strptime", |call| {
        let [text, pattern] = call.bind(["date_string", "format"])?;
        time_text::parse(text.text()?, pattern.text()?)?.checked()
    }),
    ("fromtimestamp", |call| {
        let [seconds, zone] = call.bind(["timestamp", "tz"])?;
        Moment::in_zone(from_timestamp(seconds)?, optional_zone(zone)?)
    }),
    ("utcfromtimestamp", |call| Ok(datetime(from_timestamp(call.only("timestamp")?)?, None))),
    ("combine", combine),
];

/// A class's `min` or `max`.
fn bound(name: &str, parts: Parts) -> Option<Value> {
    let (day, clock) = match name {
        "min" => (NaiveDate::from_yo_opt(1, 1)?, NaiveTime::MIN),
        "max" => (NaiveDate::from_yo_opt(9999, 365)?, NaiveTime::from_hms_micro_opt(23, 59, 59, 999_999)?),
        _ => return None,
    };
    let origin = Moment::origin(parts);
    let local = match parts {
        Parts::Date => day.into(),
        Parts::Time => origin.local.date().and_time(clock),
        Parts::Both => day.and_time(clock),
    };
    Some(value::object(Moment { local, ..origin }))
}

fn class(parts: Parts) -> Members {
    match parts {
        Parts::Date => Members::new("date", DATE_FUNCTIONS)
            .constructor(|call| construct(Parts::Date, call))
            .constants(|name| bound(name, Parts::Date)),
        Parts::Time => Members::new("time", TIME_FUNCTIONS)
            .constructor(|call| construct(Parts::Time, call))
            .constants(|name| bound(name, Parts::Time)),
        Parts::Both => Members::new("datetime", DATETIME_FUNCTIONS)
            .constructor(|call| construct(Parts::Both, call))
            .constants(|name| bound(name, Parts::Both)),
    }
}

pub(super) fn module() -> Members {
    const FUNCTIONS: &[(&str, Builtin)] = &[("timedelta", duration::construct)];
    Members::new("datetime", FUNCTIONS).constants(|name| {
        let kinds = [Parts::Date, Parts::Time, Parts::Both].into_iter().map(class);
        kinds.into_iter().find(|class| class.name == name).map(value::object)
    })
}
