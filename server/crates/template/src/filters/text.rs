//! Filters that make text.

use std::fmt::Write;

use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::Result;

use super::Filter;
use crate::value::{self, JsonStyle, text_of};
use crate::{Call, limits};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("trim", |value, call| {
        Ok(value::strip(&text_of(value)?, call.only("chars")?.optional_text()?, true, true).into())
    }),
    ("lower", |value, _| changed(value, str::to_lowercase)),
    ("upper", |value, _| changed(value, str::to_uppercase)),
    ("string safe", |value, _| changed(value, str::to_owned)),
    ("capitalize", |value, _| changed(value, value::capitalize)),
    ("title", |value, _| changed(value, title)),
    ("escape e forceescape", |value, _| changed(value, escape)),
    ("striptags", |value, _| changed(value, strip_tags)),
    ("replace", |value, call| {
        let [old, new, count] = call.bind(["old", "new", "count"])?;
        let (old, new) = (text_of(old.required()?)?, text_of(new.required()?)?);
        value::replace(&text_of(value)?, &old, &new, count.optional_integer()?).map(Value::from)
    }),
    ("format", |value, call| {
        let args = &call.args;
        let values = if args.named.is_empty() {
            value::tuple(args.positional.clone())
        } else {
            value::dict(args.named_entries())
        };
        value::printf(&text_of(value)?, &values).map(Value::from)
    }),
    ("center", |value, call| {
        value::center(&text_of(value)?, call.only("width")?.optional_integer()?.unwrap_or(80), " ")
            .map(Value::from)
    }),
    ("indent", indent),
    ("truncate", truncate),
    ("wordwrap", word_wrap),
    ("wordcount", |value, _| {
        let text = text_of(value)?;
        Ok(text
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .filter(|word| !word.is_empty())
            .count()
            .into())
    }),
    ("urlencode", url_encode),
    ("pprint", |value, _| value::repr(value).map(Value::from)),
    ("tojson", to_json),
];

fn changed(value: &Value, change: fn(&str) -> String) -> Result<Value> {
    let text = change(&text_of(value)?);
    limits::allow_text(text.len()).map(|()| text.into())
}

fn title(text: &str) -> String {
    text.split_inclusive(|letter: char| letter.is_whitespace() || "-({[<".contains(letter))
        .map(value::capitalize)
        .collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&#34;")
        .replace('\'', "&#39;")
}

fn strip_tags(mut rest: &str) -> String {
    let mut kept = String::new();
    while let Some((before, (_, after))) =
        rest.split_once('<').and_then(|(before, tag)| Some((before, tag.split_once('>')?)))
    {
        kept.push_str(before);
        rest = after;
    }
    (kept + rest).split_whitespace().join(" ")
}

fn indent(value: &Value, call: &Call) -> Result<Value> {
    let [width, first, blank] = call.bind(["width", "first", "blank"])?;
    let margin = match width.get().and_then(Value::as_str) {
        Some(margin) => margin.to_owned(),
        None => " ".repeat(width.optional_integer::<u16>()?.unwrap_or(4).into()),
    };
    let text = text_of(value)?;
    limits::allow_text(text.len() + text.lines().count() * margin.len())?;
    let lines = text.split('\n').enumerate().map(|(index, line)| {
        let is_indented = if index == 0 { first.flag() } else { blank.flag() || !line.is_empty() };
        [if is_indented { &margin } else { "" }, line].concat()
    });
    Ok(lines.collect_vec().join("\n").into())
}

fn truncate(value: &Value, call: &Call) -> Result<Value> {
    let [length, cut_words, end, leeway] = call.bind(["length", "killwords", "end", "leeway"])?;
    let (text, end) = (text_of(value)?, end.optional_text()?.unwrap_or("..."));
    let length: usize = length.optional_integer()?.unwrap_or(255);
    if text.chars().count() <= length.saturating_add(leeway.optional_integer()?.unwrap_or(5)) {
        return Ok(value.clone());
    }
    let kept: String = text.chars().take(length.saturating_sub(end.chars().count())).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !cut_words.flag()).map_or(&*kept, |(words, _)| words);
    Ok([whole_words, end].concat().into())
}

fn word_wrap(value: &Value, call: &Call) -> Result<Value> {
    let [width, cut_words, separator, _] =
        call.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let width = width.optional_integer::<usize>()?.unwrap_or(79).max(1);
    let longest = if cut_words.or(true).is_true() { width } else { usize::MAX };
    let mut lines = Vec::new();
    for paragraph in text_of(value)?.lines() {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            for piece in word.chars().collect_vec().chunks(longest) {
                if !line.is_empty() && line.chars().count() + 1 + piece.len() > width {
                    lines.push(Value::from(std::mem::take(&mut line)));
                }
                line.extend((!line.is_empty()).then_some(&' ').into_iter().chain(piece));
            }
        }
        lines.push(line.into());
    }
    value::join(lines, separator.optional_text()?.unwrap_or("\n")).map(Value::from)
}

fn url_encode(value: &Value, _: &Call) -> Result<Value> {
    let encode = |value: &Value, in_query: bool| -> Result<String> {
        Ok(text_of(value)?.bytes().fold(String::new(), |mut encoded, byte| {
            match byte {
                b' ' if in_query => encoded.push('+'),
                b'/' if !in_query => encoded.push('/'),
                _ if byte.is_ascii_alphanumeric() || b"_.-~".contains(&byte) => encoded.push(byte.into()),
                _ => _ = write!(encoded, "%{byte:02X}"),
            }
            encoded
        }))
    };
    let Ok(pairs) = value::entries(value) else { return encode(value, false).map(Value::from) };
    let pairs =
        pairs.iter().map(|(key, value)| Ok(format!("{}={}", encode(key, true)?, encode(value, true)?)));
    Ok(pairs.collect::<Result<Vec<_>>>()?.join("&").into())
}

/// Unlike the `tojson` function, the filter sorts keys and escapes what HTML would misread.
fn to_json(value: &Value, call: &Call) -> Result<Value> {
    let json = value::dump_json(
        value,
        JsonStyle { sort_keys: true, indent: call.only("indent")?.optional_integer()? },
    )?;
    Ok(json
        .replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
        .replace('\'', "\\u0027")
        .into())
}
