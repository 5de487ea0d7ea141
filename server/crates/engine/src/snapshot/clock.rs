//! Moments, as values of whatever type a snapshot dates its versions with.

use chrono::{DateTime, Utc};
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_warehouse::{Session, args, literal, widen};

use crate::Job;
use crate::model::overrides::is_overridden;

/// When a run takes place.
pub(super) struct RunTime {
    pub at: DateTime<Utc>,
    /// As SQL. It is `at`, unless the project has a `snapshot_get_time` of its own.
    stamp: String,
    stamp_type: String,
}

impl RunTime {
    /// Not the transaction's start: that may lie before the run whose lock this one waited for.
    pub fn read(job: &Job<'_>) -> Result<Self> {
        let at = database_time(&job.session)?;
        if !is_overridden(job, &["snapshot_get_time", "current_timestamp"]) {
            return Ok(Self { at, stamp: moment(at), stamp_type: "timestamp".into() });
        }
        let own = job.render("{{ snapshot_get_time() }}")?;
        let found =
            job.session.query(&format!("select t::text, pg_typeof(t) from (select {own}\n as t) as own"))?;
        let (value, stamp_type): (String, String) = (found.parse(0, 0)?, found.parse(0, 1)?);
        Ok(Self { at, stamp: format!("{}::{stamp_type}", literal(&value)), stamp_type })
    }

    /// What dates the versions of a snapshot that has no `updated_at`.
    pub fn default_stamp(&self) -> String {
        format!("{}::{}", self.stamp, self.stamp_type)
    }
}

fn database_time(session: &Session) -> Result<DateTime<Utc>> {
    session.fetch_one::<(DateTime<Utc>,)>("select clock_timestamp()", args![]).map(|(at,)| at)
}

fn base_of_domain(session: &Session, data_type: &str) -> Result<Option<String>> {
    let sql = "select format_type(typbasetype, typtypmod) from pg_type where oid = to_regtype($1) and typtype = 'd'";
    Ok(session.fetch_optional::<(String,)>(sql, args![data_type])?.map(|(base,)| base))
}

pub(super) fn moment(at: DateTime<Utc>) -> String {
    format!("'{}'::timestamptz", at.to_rfc3339())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scale {
    Timestamp,
    Date,
    Text,
    /// A version number, or seconds since some epoch: the run time has no place on it.
    Number,
}

/// Its values are constants, so that PostgreSQL can plan with them and Citus can send them to workers.
pub(super) struct Clock {
    /// The type of `dbt_valid_from`.
    pub data_type: String,
    scale: Scale,
    pub now: String,
    /// A day from now.
    horizon: Option<String>,
    /// Differs in every run, however coarse the type.
    pub salt: String,
}

impl Clock {
    pub fn new(session: &Session, data_type: &str, time: &RunTime) -> Result<Self> {
        let scale = match data_type {
            "date" => Scale::Date,
            _ if data_type.starts_with("timestamp") => Scale::Timestamp,
            _ if widen::is_text(data_type) => Scale::Text,
            _ => match base_of_domain(session, data_type)? {
                Some(base) => return Self::new(session, &base, time),
                None => Scale::Number,
            },
        };
        let (now, horizon) = match scale {
            Scale::Timestamp | Scale::Date => {
                (time.stamp.clone(), format!("{} + interval '1 day'", moment(time.at)))
            }
            Scale::Text => (time.default_stamp(), "null".into()),
            Scale::Number => ("'0'".into(), "null".into()),
        };
        let found = session.query(&format!("select ({now})::{data_type}, ({horizon})::{data_type}"))?;
        let constant = |column| found.text(0, column).map(|text| format!("{}::{data_type}", literal(text)));
        let now = constant(0).ok_or_else(|| Diagnostic::new("`snapshot_get_time` gave NULL"))?;
        Ok(Self {
            data_type: data_type.to_owned(),
            scale,
            now,
            horizon: constant(1),
            salt: time.at.to_rfc3339(),
        })
    }

    pub fn holds_times(&self) -> bool {
        self.horizon.is_some()
    }

    pub fn can_stamp(&self) -> bool {
        self.scale != Scale::Number
    }

    /// Never NULL.
    pub fn is_future(&self, value: &str) -> String {
        self.horizon.as_ref().map_or("false".into(), |horizon| format!("({value} > {horizon}) is true"))
    }

    pub fn is_usable(&self, value: &str) -> String {
        format!("({value} is not null and not {})", self.is_future(value))
    }

    /// The nearest later value, where the type is fine enough for that not to matter.
    pub fn just_after(&self, value: &str) -> String {
        match self.scale {
            Scale::Timestamp => format!("{value} + interval '1 microsecond'"),
            _ => value.to_owned(),
        }
    }

    /// A moment that a user typed. One without an offset is in the session's time zone.
    pub fn parse(&self, session: &Session, typed: &str) -> Result<String> {
        let (read_as, target) = match self.scale {
            Scale::Timestamp if self.data_type.ends_with("with time zone") => ("timestamptz", "timestamptz"),
            Scale::Timestamp | Scale::Date => ("timestamptz", "timestamp"),
            Scale::Text => ("text", "text"),
            Scale::Number => (self.data_type.as_str(), self.data_type.as_str()),
        };
        let sql = format!("select {}::{read_as}::{target}", literal(typed.trim()));
        let found = session.attempt(|| session.query(&sql)).map_err(|error| match &error.code {
            Some(code) if code.starts_with("22") => {
                Diagnostic::new(format!("`{typed}` is not a moment that compares with {}", self.data_type))
                    .hint(
                        "write it as in 2025-03-01, 2025-03-01 14:30 or 2025-03-01 14:30+02, or write `now`",
                    )
            }
            _ => error,
        })?;
        Ok(format!("{}::{target}", literal(&found.parse::<String>(0, 0)?)))
    }
}
