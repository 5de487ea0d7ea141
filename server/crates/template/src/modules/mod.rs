//! The Python modules that dbt offers.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, Utc};
use minijinja::Value;
use tidemark_diagnostic::Result;

use crate::value::Arithmetic;

pub fn timestamp(moment: DateTime<Utc>) -> Value {
    moment.to_string().into()
}

pub(crate) fn date(date: NaiveDate) -> Value {
    date.to_string().into()
}

pub(crate) fn datetime(time: NaiveDateTime, _: Option<FixedOffset>) -> Value {
    time.to_string().into()
}

pub(crate) fn date_arithmetic(_: Arithmetic, _: &Value, _: &Value) -> Result<Option<Value>> {
    Ok(None)
}

pub(crate) fn strftime(_: &Value, _: &str) -> Option<Result<String>> {
    None
}
