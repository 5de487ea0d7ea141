//! The names and ids that dbt gives generic tests. They must match, since selectors and artifacts hold them.

use itertools::Itertools;
use md5::{Digest, Md5};

use crate::{GenericTest, Json, Map, python};

/// PostgreSQL's limit on the length of a name.
const LONGEST_ALIAS: usize = 63;

pub(super) struct TestNames {
    pub full: String,
    /// Short enough for a table or a file.
    pub short: String,
}

/// `prefix` is the test and its subject: `unique_orders`.
pub(super) fn synthesize(prefix: &str, kwargs: &Map) -> TestNames {
    let arguments = kwargs.iter().filter(|(name, _)| *name != "model").sorted_by_key(|(name, _)| *name);
    let parts = arguments.flat_map(|(_, argument)| match argument {
        Json::Object(entries) => entries.values().collect(),
        Json::Array(items) => items.iter().collect(),
        one => vec![one],
    });
    let full = format!("{prefix}_{}", parts.map(|part| clean(&python::str(part))).join("__"));
    let short = if full.chars().count() > LONGEST_ALIAS {
        format!("{}_{}", prefix.chars().take(30).collect::<String>(), hex::encode(Md5::digest(&full)))
    } else {
        full.clone()
    };
    TestNames { full, short }
}

/// Turns each run of characters that a plain name cannot hold into one underscore.
fn clean(text: &str) -> String {
    let kept = text.chars().map(|letter| (letter.is_ascii_alphanumeric() || letter == '_').then_some(letter));
    kept.dedup_by(|left, right| left.is_none() && right.is_none())
        .map(|letter| letter.unwrap_or('_'))
        .collect()
}

/// The end of the unique id, which tells apart tests that have one name.
pub(super) fn suffix(name: &str, generic: &GenericTest) -> String {
    let mut text = format!("{name}{{'kwargs': ");
    write_mapping(&mut text, &generic.kwargs);
    for (key, value) in
        [("name", generic.name.as_str()), ("namespace", generic.namespace.as_deref().unwrap_or("None"))]
    {
        text.extend([", '", key, "': ", &python::repr(value)]);
    }
    text.push('}');
    hex::encode(Md5::digest(text)).split_off(22)
}

/// As Python prints a dict whose keys are sorted and whose scalars have been made strings.
fn write_mapping(text: &mut String, entries: &Map) {
    text.push('{');
    for (position, (key, value)) in entries.iter().sorted_by_key(|(key, _)| *key).enumerate() {
        text.extend([if position == 0 { "" } else { ", " }, &python::repr(key), ": "]);
        write_value(text, value);
    }
    text.push('}');
}

fn write_value(text: &mut String, value: &Json) {
    match value {
        Json::Object(entries) => write_mapping(text, entries),
        Json::Array(items) => {
            text.push('[');
            for (position, item) in items.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { ", " });
                write_value(text, item);
            }
            text.push(']');
        }
        scalar => text.push_str(&python::repr(&python::str(scalar))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kwargs(value: Json) -> Map {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn arguments_are_sorted_flattened_and_cleaned() {
        let arguments =
            kwargs(json!({"values": ["a b", 2.0], "quote": false, "column_name": "n", "model": "x"}));
        assert_eq!(synthesize("accepted_values_t", &arguments).full, "accepted_values_t_n__False__a_b__2_0");
    }

    #[test]
    fn a_long_name_gets_an_alias_that_fits_postgresql() {
        let names = synthesize(&"p".repeat(40), &kwargs(json!({"column_name": "c".repeat(40)})));
        assert_eq!((names.full.len(), names.short.len()), (81, 63));
    }

    #[test]
    fn the_suffix_is_the_one_dbt_computes() {
        let kwargs =
            kwargs(json!({"column_name": "id", "n": 2, "model": "{{ get_where_subquery(ref('a')) }}"}));
        assert_eq!(
            suffix("g_a_id__2", &GenericTest { name: "g".into(), kwargs, ..Default::default() }),
            "3682496d61"
        );
    }
}
