//! The Python modules that dbt offers.

mod datetime;
mod duration;
mod iteration;
mod re;
mod time_text;
mod zone;

use minijinja::Value;

pub use self::datetime::timestamp;
pub(crate) use self::datetime::{date, datetime, strftime};
pub(crate) use self::duration::date_arithmetic;
use crate::value;

pub(crate) fn all() -> Value {
    let modules = [
        ("datetime", datetime::module()),
        ("pytz", zone::module()),
        ("re", re::module()),
        ("itertools", iteration::module()),
    ];
    value::dict(modules.map(|(name, module)| (name, value::object(module))))
}
