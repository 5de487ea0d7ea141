//! `modules.re`

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use fancy_regex::Regex;
use minijinja::Value;
use tidemark_diagnostic::{Context, Result};

use crate::value::{self, Builtin, Members, Object};
use crate::{Args, Argument, Call, limits};

/// Python's names and values for the flags, and their inline letters.
const FLAGS: [(&str, &str, u32, &str); 6] = [
    ("I", "IGNORECASE", 2, "i"),
    ("M", "MULTILINE", 8, "m"),
    ("S", "DOTALL", 16, "s"),
    ("U", "UNICODE", 32, ""),
    ("X", "VERBOSE", 64, "x"),
    ("A", "ASCII", 256, ""),
];
const CACHED_PATTERNS: usize = 256;

const FUNCTIONS: &[(&str, Builtin)] = &[
    ("compile", |call| {
        call.bind(["pattern", "flags"])
            .and_then(|[pattern, flags]| Pattern::of(pattern, flags))
            .map(value::object)
    }),
    ("match", |call| find_one(call, Reach::Start)),
    ("fullmatch", |call| find_one(call, Reach::Whole)),
    ("search", |call| find_one(call, Reach::Anywhere)),
    ("finditer", |call| Ok(value::generator(find_all(call)?.into_iter().map(value::object)))),
    ("findall", |call| Ok(value::list(find_all(call)?.iter().map(Match::findall_item)))),
    ("split", split),
    ("sub", |call| substitute(call).map(|(text, _)| text)),
    ("subn", |call| substitute(call).map(|(text, count)| value::tuple([text, count.into()]))),
    ("escape", |call| {
        let is_special =
            |letter: char| letter.is_ascii_whitespace() || "()[]{}?*+-|^$\\.&~#".contains(letter);
        let letters = call.only("pattern")?.text()?.chars();
        Ok(letters
            .flat_map(|letter| is_special(letter).then_some('\\').into_iter().chain([letter]))
            .collect::<String>()
            .into())
    }),
];

pub(super) fn module() -> Members {
    Members::new("re", FUNCTIONS).constants(|name| {
        FLAGS
            .iter()
            .find(|(short, long, ..)| name == *short || name == *long)
            .map(|(_, _, bit, _)| (*bit).into())
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Anywhere,
    Start,
    Whole,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Pattern {
    text: String,
    flags: u32,
    /// Lets `$` match before a last line break too. That is slower, so only such a text asks for it.
    ends_in_break: bool,
}

impl Pattern {
    fn of(pattern: Argument, flags: Argument) -> Result<Self> {
        match pattern.get().and_then(value::downcast::<Self>) {
            Some(compiled) => Ok(compiled.clone()),
            None => Ok(Self {
                text: pattern.text()?.to_owned(),
                flags: flags.optional_integer()?.unwrap_or(0),
                ends_in_break: false,
            }),
        }
    }

    fn regex(self, reach: Reach) -> Result<Arc<Regex>> {
        thread_local! {
            static COMPILED: RefCell<HashMap<(Pattern, Reach), Arc<Regex>>> = RefCell::default();
        }
        let key = (self, reach);
        if let Some(known) = COMPILED.with_borrow(|compiled| compiled.get(&key).cloned()) {
            return Ok(known);
        }
        limits::spend(2000)?;
        let regex = Regex::new(&key.0.translated(reach))
            .context(format!("invalid regular expression `{}`", key.0.text))?;
        let regex = Arc::new(regex);
        COMPILED.with_borrow_mut(|compiled| {
            if compiled.len() >= CACHED_PATTERNS {
                compiled.clear();
            }
            compiled.insert(key, regex.clone());
        });
        Ok(regex)
    }

    /// Escapes what Python takes literally and Rust does not.
    fn translated(&self, reach: Reach) -> String {
        let flags: String =
            FLAGS.iter().filter(|(_, _, bit, _)| self.flags & bit != 0).map(|flag| flag.3).collect();
        let mut body = String::new();
        let mut class_start = None;
        let mut letters = self.text.chars();
        while let Some(letter) = letters.next() {
            let literal = match (letter, class_start) {
                ('\\', _) => match letters.next() {
                    Some(escaped) if !escaped.is_ascii_alphanumeric() => Some(escaped),
                    escaped => {
                        body.push('\\');
                        body.extend(escaped.map(|escaped| if escaped == 'Z' { 'z' } else { escaped }));
                        continue;
                    }
                },
                ('$', None) if self.ends_in_break => {
                    body.push_str(r"(?:$|(?=\n\z))");
                    continue;
                }
                ('[', None) => {
                    class_start = Some(body.len() + 1);
                    None
                }
                (']', Some(start)) if !matches!(&body[start..], "" | "^") => {
                    class_start = None;
                    None
                }
                ('[' | ']' | '&' | '~' | ' ' | '#', Some(_)) => Some(letter),
                ('{', None)
                    if !letters.as_str().starts_with(|next: char| next.is_ascii_digit() || next == ',') =>
                {
                    Some(letter)
                }
                _ => None,
            };
            match literal {
                Some(literal) => _ = write!(body, "\\x{{{:x}}}", u32::from(literal)),
                None => body.push(letter),
            }
        }
        // The line break ends a verbose pattern's last comment.
        let end = if flags.contains('x') || self.text.contains("(?x") { "\n" } else { "" };
        let start_anchor = if reach == Reach::Anywhere { "" } else { "\\A" };
        format!("{start_anchor}(?{flags}:{body}{end}){}", if reach == Reach::Whole { "\\z" } else { "" })
    }
}

impl Object for Pattern {
    fn type_name(&self) -> &'static str {
        "re.Pattern"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "pattern").then(|| self.text.as_str().into())
    }

    /// Each method is the module's function with this pattern in front.
    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let mut args = call.args.clone();
        args.positional.insert(0, value::object(self.clone()));
        value::builtin(FUNCTIONS, name).map(|function| call.invoke(&function, args)).transpose()
    }
}

#[derive(Clone)]
struct Match {
    regex: Arc<Regex>,
    text: Arc<str>,
    groups: Vec<Option<Range<usize>>>,
}

/// At most `limit` matches; zero means all.
fn matches(pattern: Pattern, reach: Reach, text: Argument, limit: usize) -> Result<Vec<Match>> {
    let text = Arc::<str>::from(text.text()?);
    let regex = Pattern { ends_in_break: text.ends_with('\n'), ..pattern }.regex(reach)?;
    limits::allow_items(text.len())?;
    // The library's own iterator passes over an empty match that follows another, which Python keeps.
    let (mut all, mut from) = (Vec::new(), 0);
    while from <= text.len()
        && (limit == 0 || all.len() < limit)
        && let Some(captures) =
            regex.captures_from_pos(&*text, from).context("the regular expression gave up")?
    {
        limits::spend(4)?;
        let groups = captures.iter().map(|group| Some(group?.range())).collect();
        let found = Match { regex: regex.clone(), text: text.clone(), groups };
        let Range { start, end } = found.whole();
        from = if start < end { end } else { end + text[end..].chars().next().map_or(1, char::len_utf8) };
        all.push(found);
    }
    Ok(all)
}

fn find_one(call: &Call, reach: Reach) -> Result<Value> {
    let [pattern, text, flags] = call.bind(["pattern", "string", "flags"])?;
    Ok(matches(Pattern::of(pattern, flags)?, reach, text, 1)?.pop().map(value::object).into())
}

fn find_all(call: &Call) -> Result<Vec<Match>> {
    let [pattern, text, flags] = call.bind(["pattern", "string", "flags"])?;
    matches(Pattern::of(pattern, flags)?, Reach::Anywhere, text, 0)
}

fn split(call: &Call) -> Result<Value> {
    let [pattern, text, limit, flags] = call.bind(["pattern", "string", "maxsplit", "flags"])?;
    let (mut parts, mut copied) = (Vec::new(), 0);
    for found in
        matches(Pattern::of(pattern, flags)?, Reach::Anywhere, text, limit.optional_integer()?.unwrap_or(0))?
    {
        parts.push(Value::from(&found.text[copied..found.whole().start]));
        parts.extend(found.subgroups(&value::none()));
        copied = found.whole().end;
    }
    parts.push(text.text()?[copied..].into());
    Ok(value::list(parts))
}

fn substitute(call: &Call) -> Result<(Value, usize)> {
    let [pattern, replacement, text, limit, flags] =
        call.bind(["pattern", "repl", "string", "count", "flags"])?;
    let all =
        matches(Pattern::of(pattern, flags)?, Reach::Anywhere, text, limit.optional_integer()?.unwrap_or(0))?;
    let (replacement, mut result, mut copied) = (replacement.required()?, String::new(), 0);
    for found in &all {
        result.push_str(&found.text[copied..found.whole().start]);
        result.push_str(&match replacement.as_str() {
            Some(template) => found.expand(template)?,
            None => value::to_text(&call.invoke(replacement, Args::new([value::object(found.clone())]))?)?,
        });
        limits::allow_size(result.len())?;
        copied = found.whole().end;
    }
    Ok(((result + &text.text()?[copied..]).into(), all.len()))
}

impl Match {
    fn whole(&self) -> Range<usize> {
        self.groups.first().cloned().flatten().unwrap_or_default()
    }

    fn text_of(&self, group: usize) -> Option<&str> {
        self.groups.get(group)?.clone().map(|range| &self.text[range])
    }

    /// A group's number, from its number or its name.
    fn index(&self, group: &Value) -> Result<usize> {
        let index = match group.as_str() {
            Some(name) => {
                self.regex.capture_names().position(|known| known == Some(name)).or_else(|| name.parse().ok())
            }
            None => value::as_integer(group).and_then(|number| number.try_into().ok()),
        };
        let Some(index) = index.filter(|index| *index < self.groups.len()) else {
            bail!("the pattern has no group {group}")
        };
        Ok(index)
    }

    fn group_or(&self, index: usize, absent: &Value) -> Value {
        self.text_of(index).map_or_else(|| absent.clone(), Value::from)
    }

    fn subgroups(&self, absent: &Value) -> Vec<Value> {
        (1..self.groups.len()).map(|index| self.group_or(index, absent)).collect()
    }

    fn findall_item(&self) -> Value {
        match self.groups.len() {
            0..=2 => self.group_or(self.groups.len().saturating_sub(1), &"".into()),
            _ => value::tuple(self.subgroups(&"".into())),
        }
    }

    /// Fills in `\1`, `\g<name>` and escapes such as `\n`.
    fn expand(&self, mut template: &str) -> Result<String> {
        let mut text = String::new();
        while let Some((literal, rest)) = template.split_once('\\') {
            text.push_str(literal);
            let digits = rest.bytes().take(2).take_while(u8::is_ascii_digit).count();
            let named = rest.strip_prefix("g<").and_then(|rest| rest.split_once('>'));
            if let Some((group, after)) = named.or((digits > 0).then(|| rest.split_at(digits))) {
                text.push_str(self.text_of(self.index(&group.into())?).unwrap_or_default());
                template = after;
                continue;
            }
            let mut after = rest.chars();
            match after.next() {
                Some('n') => text.push('\n'),
                Some('t') => text.push('\t'),
                Some('r') => text.push('\r'),
                Some('\\') | None => text.push('\\'),
                Some(other) => text.extend(['\\', other]),
            }
            template = after.as_str();
        }
        Ok(text + template)
    }

    /// In characters, or -1 for a group that took no part.
    fn span(&self, group: &Value) -> Result<[Value; 2]> {
        Ok(match &self.groups[self.index(group)?] {
            Some(range) => [range.start, range.end].map(|offset| self.text[..offset].chars().count().into()),
            None => [(-1).into(), (-1).into()],
        })
    }
}

impl Object for Match {
    fn type_name(&self) -> &'static str {
        "re.Match"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "string").then(|| self.text.clone().into())
    }

    fn item(&self, group: &Value) -> Option<Value> {
        Some(self.text_of(self.index(group).ok()?).into())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let group = |group: &Value| self.index(group).map(|index| Value::from(self.text_of(index)));
        Ok(Some(match (name, &call.args.positional[..]) {
            ("group", [] | [_]) => group(&call.only("group")?.or(0))?,
            ("group", several) => value::tuple(several.iter().map(group).collect::<Result<Vec<_>>>()?),
            ("groups", _) => value::tuple(self.subgroups(&call.only("default")?.or(()))),
            ("groupdict", _) => {
                let absent = call.only("default")?.or(());
                let names = self.regex.capture_names().enumerate();
                value::dict(names.filter_map(|(index, name)| Some((name?, self.group_or(index, &absent)))))
            }
            ("span", _) => value::tuple(self.span(&call.only("group")?.or(0))?),
            ("start" | "end", _) => {
                self.span(&call.only("group")?.or(0))?[usize::from(name == "end")].clone()
            }
            ("expand", _) => self.expand(call.only("template")?.text()?)?.into(),
            _ => return Ok(None),
        }))
    }

    fn repr(&self) -> Result<String> {
        let span = value::tuple(self.span(&0.into())?);
        Ok(format!("<re.Match object; span={span}, match={}>", value::repr(&self.text_of(0).into())?))
    }
}
