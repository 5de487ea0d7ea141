//! Python's values.
//!
//! `none`, booleans, numbers and text are minijinja's own. Everything else is an [`Object`].

mod access;
mod arithmetic;
mod compare;
mod dict;
mod format;
mod json;
mod number;
mod object;
mod sequence;
mod set;
mod string;
mod text;

use minijinja::Value;
use minijinja::value::ValueKind;

pub use self::access::{attribute, entries, items};
pub(crate) use self::access::{call, call_method, is_loop, item, iterable, length, position, slice};
pub(crate) use self::arithmetic::Arithmetic;
pub(crate) use self::compare::{Comparison, Key, equals, order, sort_by_key};
pub use self::dict::dict;
pub(crate) use self::dict::{Dict, Namespace, checked_dict};
pub(crate) use self::format::printf;
pub(crate) use self::json::{JsonStyle, dump_json, parse_json};
pub use self::json::{from_json, sorted_json_text, to_json};
pub(crate) use self::number::{Number, as_integer, integer};
pub(crate) use self::object::{Builtin, Members, as_object, builtin};
pub use self::object::{Object, downcast, function, object};
pub use self::sequence::list;
pub(crate) use self::sequence::{Flavor, Sequence, generator, named_tuple, tuple};
pub(crate) use self::set::Set;
pub(crate) use self::string::{capitalize, center, replace, strip};
pub use self::text::to_text;
pub(crate) use self::text::{join, repr, text_of};
pub use crate::modules::timestamp;

pub(crate) fn none() -> Value {
    Value::from(())
}

/// What Python calls the value's type, for messages.
pub fn type_name(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::Undefined => "an undefined value",
        ValueKind::None => "None",
        ValueKind::Bool => "bool",
        ValueKind::Number if value.is_integer() => "int",
        ValueKind::Number => "float",
        ValueKind::String => "str",
        _ => as_object(value).map_or("loop", Object::type_name),
    }
}
