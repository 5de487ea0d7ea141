//! The methods of Python's `str`.

use minijinja::Value;
use tidemark_diagnostic::Result;

use super::{Sequence, downcast, entries, format, items, join, list, slice, tuple, type_name};
use crate::{Args, Call, limits};

/// The methods that can be named without being called.
pub(super) const METHODS: &[&str] = &[
    "capitalize",
    "casefold",
    "count",
    "endswith",
    "find",
    "format",
    "index",
    "isdigit",
    "join",
    "lower",
    "lstrip",
    "replace",
    "rsplit",
    "rstrip",
    "split",
    "splitlines",
    "startswith",
    "strip",
    "title",
    "upper",
];

pub(super) fn method(text: &str, name: &str, call: &Call) -> Result<Option<Value>> {
    limits::allow_text(text.len())?;
    Ok(Some(match name {
        "lower" => text.to_lowercase().into(),
        "upper" => text.to_uppercase().into(),
        "casefold" => text.to_uppercase().to_lowercase().into(),
        "capitalize" => capitalize(text).into(),
        "title" => {
            text.split_inclusive(|letter| !is_cased(letter)).map(capitalize).collect::<String>().into()
        }
        "swapcase" => text.chars().map(swap_case).collect::<String>().into(),
        "strip" | "lstrip" | "rstrip" => {
            strip(text, call.only("chars")?.optional_text()?, name != "rstrip", name != "lstrip").into()
        }
        "removeprefix" => text.trim_prefix(call.only("prefix")?.text()?).into(),
        "removesuffix" => text.trim_suffix(call.only("suffix")?.text()?).into(),
        "replace" => {
            let [old, new, count] = call.bind(["old", "new", "count"])?;
            replace(text, old.text()?, new.text()?, count.optional_integer()?)?.into()
        }
        "join" => {
            let parts = call.only("iterable")?.items()?;
            if let Some(other) = parts.iter().find(|part| part.as_str().is_none()) {
                bail!("`join` joins text, not {}; the `join` filter joins anything", type_name(other));
            }
            join(parts, text)?.into()
        }
        "split" | "rsplit" => split(text, call, name == "rsplit")?,
        "splitlines" => list(lines(text, call.only("keepends")?.flag())),
        "partition" | "rpartition" => {
            let separator = call.only("sep")?.text()?;
            let found =
                if name == "partition" { text.split_once(separator) } else { text.rsplit_once(separator) };
            let absent = if name == "partition" { [text, "", ""] } else { ["", "", text] };
            tuple(found.map_or(absent, |(before, after)| [before, separator, after]))
        }
        "startswith" | "endswith" | "count" | "find" | "rfind" | "index" | "rindex" => {
            search(text, name, call)?
        }
        "ljust" | "rjust" | "center" | "zfill" => pad(text, name, call)?.into(),
        "format" => format::str_format(text, &call.args)?.into(),
        "format_map" => {
            let entries = entries(call.only("mapping")?.required()?)?.into_iter();
            let named = entries.filter_map(|(name, value)| Some((name.to_str()?, value))).collect();
            format::str_format(text, &Args { named, ..Args::default() })?.into()
        }
        "isascii" => text.is_ascii().into(),
        _ => return Ok(classify(text, name).map(Value::from)),
    }))
}

fn classify(text: &str, name: &str) -> Option<bool> {
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    Some(match name {
        "isdigit" | "isdecimal" => all(|letter| letter.is_ascii_digit()),
        "isnumeric" => all(char::is_numeric),
        "isalpha" => all(char::is_alphabetic),
        "isalnum" => all(char::is_alphanumeric),
        "isspace" => all(char::is_whitespace),
        "islower" => text.contains(is_cased) && !text.contains(char::is_uppercase),
        "isupper" => text.contains(is_cased) && !text.contains(char::is_lowercase),
        "istitle" => {
            text.contains(is_cased)
                && text.split(|letter| !is_cased(letter)).all(|word| capitalize(word) == word)
        }
        "isidentifier" => {
            all(|letter| letter.is_alphanumeric() || letter == '_') && !text.starts_with(char::is_numeric)
        }
        _ => return None,
    })
}

fn is_cased(letter: char) -> bool {
    letter.is_lowercase() || letter.is_uppercase()
}

fn swap_case(letter: char) -> String {
    if letter.is_uppercase() { letter.to_lowercase().collect() } else { letter.to_uppercase().collect() }
}

pub(crate) fn capitalize(text: &str) -> String {
    let mut letters = text.chars();
    let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    first + &letters.as_str().to_lowercase()
}

pub(crate) fn strip<'a>(mut text: &'a str, letters: Option<&str>, start: bool, end: bool) -> &'a str {
    let is_stripped =
        |letter: char| letters.map_or(letter.is_whitespace(), |letters| letters.contains(letter));
    if start {
        text = text.trim_start_matches(is_stripped);
    }
    if end { text.trim_end_matches(is_stripped) } else { text }
}

/// A negative count, like none, means every occurrence.
pub(crate) fn replace(text: &str, old: &str, new: &str, count: Option<isize>) -> Result<String> {
    let count = count.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
    limits::allow_text(text.len() + text.matches(old).take(count).count().saturating_mul(new.len()))?;
    Ok(text.replacen(old, new, count))
}

fn lines(mut rest: &str, keep_ends: bool) -> Vec<&str> {
    let is_break =
        |letter| matches!(letter, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = Vec::new();
    while let Some((at, end)) = rest.match_indices(is_break).next() {
        let next = at + if rest[at..].starts_with("\r\n") { 2 } else { end.len() };
        lines.push(&rest[..if keep_ends { next } else { at }]);
        rest = &rest[next..];
    }
    lines.extend(Some(rest).filter(|rest| !rest.is_empty()));
    lines
}

fn split(text: &str, call: &Call, from_end: bool) -> Result<Value> {
    let [separator, limit] = call.bind(["sep", "maxsplit"])?;
    let limit = limit.optional_integer::<isize>()?.and_then(|limit| usize::try_from(limit).ok());
    let most = limit.map_or(usize::MAX, |limit| limit + 1);
    limits::allow_length(text.len() / 8)?;
    let mut parts: Vec<&str> = match separator.optional_text()? {
        Some("") => bail!("the separator of `split` is empty"),
        Some(separator) if from_end => text.rsplitn(most, separator).collect(),
        Some(separator) => text.splitn(most, separator).collect(),
        None => words(text, most, from_end),
    };
    if from_end {
        parts.reverse();
    }
    Ok(list(parts))
}

/// At most `most` parts, in the order in which they are cut off.
fn words(mut rest: &str, most: usize, from_end: bool) -> Vec<&str> {
    let mut parts = Vec::new();
    loop {
        rest = strip(rest, None, !from_end, from_end);
        let cut = if from_end {
            rest.rsplit_once(char::is_whitespace).map(|(before, word)| (word, before))
        } else {
            rest.split_once(char::is_whitespace)
        };
        let Some((word, others)) = cut.filter(|_| parts.len() + 1 < most) else {
            parts.extend(Some(rest).filter(|rest| !rest.is_empty()));
            return parts;
        };
        parts.push(word);
        rest = others;
    }
}

fn search(whole: &str, name: &str, call: &Call) -> Result<Value> {
    let [wanted, start, end] = call.bind(["sub", "start", "end"])?;
    let is_bounded = start.given().or(end.given()).is_some();
    let part =
        is_bounded.then(|| slice(&whole.into(), &start.or(()), &end.or(()), &().into())).transpose()?;
    let text = part.as_ref().and_then(Value::as_str).unwrap_or(whole);
    if name.ends_with("with") {
        let wanted = wanted.required()?;
        let options =
            if downcast::<Sequence>(wanted).is_some() { items(wanted)? } else { vec![wanted.clone()] };
        let Some(options) = options.iter().map(Value::as_str).collect::<Option<Vec<_>>>() else {
            bail!("`{name}` takes text or a tuple of texts, not {}", type_name(wanted));
        };
        let matches = |option: &&str| {
            if name == "startswith" { text.starts_with(option) } else { text.ends_with(option) }
        };
        return Ok(options.iter().any(matches).into());
    }
    let wanted = wanted.text()?;
    if name == "count" {
        return Ok(text.matches(wanted).count().into());
    }
    let start = start.optional_integer::<isize>()?.unwrap_or(0);
    let skipped =
        usize::try_from(start).unwrap_or_else(|_| whole.chars().count().saturating_add_signed(start));
    match if name.starts_with('r') { text.rfind(wanted) } else { text.find(wanted) } {
        Some(offset) => Ok((skipped + text[..offset].chars().count()).into()),
        None if name.ends_with("find") => Ok((-1).into()),
        None => bail!("the text does not contain `{wanted}`"),
    }
}

fn pad(text: &str, name: &str, call: &Call) -> Result<String> {
    let [width, fill] = call.bind(["width", "fillchar"])?;
    let width = usize::try_from(width.integer::<isize>()?).unwrap_or(0);
    let fill = fill.optional_text()?.and_then(|fill| fill.chars().next()).unwrap_or(' ').to_string();
    limits::allow_text(width)?;
    let missing = width.saturating_sub(text.chars().count());
    Ok(match name {
        "ljust" => text.to_owned() + &fill.repeat(missing),
        "rjust" => fill.repeat(missing) + text,
        "center" => center(text, width, &fill)?,
        _ => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            [sign, &"0".repeat(missing), digits].concat()
        }
    })
}

pub(crate) fn center(text: &str, width: usize, fill: &str) -> Result<String> {
    limits::allow_text(width)?;
    let missing = width.saturating_sub(text.chars().count());
    let before = missing / 2 + (missing & width & 1);
    Ok([&fill.repeat(before), text, &fill.repeat(missing - before)].concat())
}
