//! Data as Python prints it, from which dbt derives the names and ids of tests.

use tidemark_template::value;

use crate::Json;

pub(crate) fn str(data: &Json) -> String {
    match data {
        Json::String(text) => text.clone(),
        other => value::to_text(&value::from_json(other)).unwrap_or_default(),
    }
}

pub(crate) fn repr(text: &str) -> String {
    let listed = value::to_text(&value::list([text])).unwrap_or_default();
    listed.strip_circumfix('[', ']').unwrap_or_default().into()
}
