//! `modules.pytz`

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, Offset, TimeDelta, TimeZone, Utc};
use chrono_tz::{TZ_VARIANTS, Tz, TzOffset};
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::datetime::Moment;
use super::duration::Duration;
use crate::Call;
use crate::value::{self, Builtin, Members, Object};

/// As in pytz, a zone on a datetime is one period of it: arithmetic keeps the offset.
#[derive(Clone, Copy)]
pub(super) enum Zone {
    Fixed(FixedOffset),
    Named(Tz, TzOffset),
}

impl Zone {
    pub fn utc() -> Self {
        Self::Fixed(Utc.fix())
    }

    /// pytz rounds the offsets of the past to minutes.
    pub fn offset(self) -> FixedOffset {
        match self {
            Self::Fixed(offset) => offset,
            Self::Named(_, period) => {
                let minutes = (period.fix().local_minus_utc() + 30).div_euclid(60);
                FixedOffset::east_opt(minutes * 60).unwrap_or(period.fix())
            }
        }
    }

    pub fn shift(self) -> TimeDelta {
        TimeDelta::seconds(self.offset().local_minus_utc().into())
    }

    pub fn abbreviation(self) -> String {
        match self {
            Self::Named(_, period) => period.to_string(),
            Self::Fixed(offset) if offset == Utc.fix() => "UTC".to_owned(),
            Self::Fixed(offset) => format!("UTC{offset}"),
        }
    }

    /// The period that holds an instant.
    pub fn at(self, utc: NaiveDateTime) -> Self {
        match self {
            Self::Fixed(_) => self,
            Self::Named(zone, _) => Self::Named(zone, zone.offset_from_utc_datetime(&utc)),
        }
    }

    /// The period that holds a wall-clock time. Where a change of clocks leaves two or none, `daylight` picks.
    fn at_local(self, local: NaiveDateTime, daylight: bool) -> Self {
        let Self::Named(zone, _) = self else { return self };
        let found = zone.offset_from_local_datetime(&local);
        match if daylight { found.earliest() } else { found.latest() } {
            Some(period) => Self::Named(zone, period),
            None => self.at(local + TimeDelta::days(if daylight { 1 } else { -1 })),
        }
    }
}

impl Object for Zone {
    fn type_name(&self) -> &'static str {
        "timezone"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        self.text().ok().filter(|_| name == "zone").map(Value::from)
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let [moment, daylight] = call.pick(["dt", "is_dst"]);
        let moment = || moment.object::<Moment>("a datetime");
        let period = || moment().map_or(*self, |moment| self.at_local(moment.local, daylight.flag()));
        Ok(Some(match name {
            "localize" if moment()?.zone.is_some() => {
                bail!("`localize` needs a datetime without a time zone")
            }
            "localize" => value::object(Moment { zone: Some(period()), ..*moment()? }),
            "normalize" => Moment::in_zone(moment()?.utc(), Some(*self))?,
            "utcoffset" => value::object(Duration(period().shift())),
            "tzname" => period().abbreviation().into(),
            _ => return Ok(None),
        }))
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("<{}>", self.text()?))
    }

    fn text(&self) -> Result<String> {
        Ok(if let Self::Named(zone, _) = self { zone.name().to_owned() } else { self.abbreviation() })
    }

    fn equals(&self, other: &Value) -> bool {
        value::downcast::<Self>(other).is_some_and(|other| other.text() == self.text())
    }
}

pub(super) fn module() -> Members {
    const FUNCTIONS: &[(&str, Builtin)] = &[
        ("timezone", timezone),
        ("FixedOffset", |call| {
            let minutes = i32::from(call.only("offset")?.integer::<i16>()?);
            let Some(offset) = FixedOffset::east_opt(minutes * 60) else {
                bail!("an offset is less than a day")
            };
            Ok(value::object(Zone::Fixed(offset)))
        }),
    ];
    Members::new("pytz", FUNCTIONS).constants(|name| match name {
        "utc" | "UTC" => Some(value::object(Zone::utc())),
        "all_timezones" | "common_timezones" | "all_timezones_set" | "common_timezones_set" => {
            Some(value::list(TZ_VARIANTS.iter().map(|zone| zone.name())))
        }
        _ => None,
    })
}

fn timezone(call: &Call) -> Result<Value> {
    let name = call.only("zone")?.text()?;
    let zone = name
        .parse()
        .ok()
        .or_else(|| TZ_VARIANTS.iter().copied().find(|zone| zone.name().eq_ignore_ascii_case(name)));
    let zone: Tz = zone.ok_or_else(|| {
        Diagnostic::new(format!("there is no time zone `{name}`"))
            .suggest(name, TZ_VARIANTS.iter().map(|zone| zone.name()))
    })?;
    // Until it is applied to a time, a pytz zone stands for its earliest period.
    let long_ago = NaiveDate::from_yo_opt(1800, 1).unwrap_or_default();
    Ok(value::object(Zone::Named(zone, zone.offset_from_utc_date(&long_ago))))
}
