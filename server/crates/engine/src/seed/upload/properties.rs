//! Changes single keys of a seed's entry in a properties file, and leaves every other byte as it is.

use std::ops::Range;

use libyaml_safer::{Event, EventData, MappingStyle, Parser, ScalarStyle};

/// A properties file, and the seed in it that is being changed.
pub(super) struct Properties<'a> {
    pub text: String,
    seed: &'a str,
}

enum Item {
    Scalar(Scalar),
    Map(Map),
    List(Vec<Item>),
    /// An alias or what one may point at, which another node may share; or text in a block.
    Untouchable,
}

struct Scalar {
    value: String,
    start: usize,
    end: usize,
}

struct Map {
    /// Just past its `{`, if it has one.
    inside: Option<usize>,
    entries: Vec<(Scalar, Item)>,
}

impl Map {
    fn get(&self, key: &str) -> Option<&(Scalar, Item)> {
        self.entries.iter().find(|(name, _)| name.value == key)
    }
}

impl<'a> Properties<'a> {
    pub fn of(text: String, seed: &'a str) -> Self {
        Self { text, seed }
    }

    pub fn new(seed: &'a str) -> Self {
        Self::of(format!("version: 2\n\nseeds:\n  - name: {}\n", spelled(seed)), seed)
    }

    /// Sets a key below the entry's `config`. `None` when that cannot be done in place.
    pub fn set(&mut self, path: &[&str], value: &str) -> Option<()> {
        let entry = self.entry()?;
        // `meta` may still stand beside `config`, and must not be in both places.
        let is_beside = path.first() == Some(&"meta") && entry.get("meta").is_some();
        let path = [if is_beside { &[][..] } else { &["config"] }, path].concat();
        let (range, text) = self.change(&entry, &path, &spelled(value))?;
        self.text.replace_range(range, &text);
        Some(())
    }

    /// Removes a column's type, if the entry gives it one.
    pub fn remove_type(&mut self, column: &str) -> Option<()> {
        let entry = self.entry()?;
        let (_, Item::Map(config)) = entry.get("config")? else { return None };
        let (_, Item::Map(types)) = config.get("column_types")? else { return None };
        let (key, Item::Scalar(value)) = types.get(column)? else { return None };
        let (start, end) = (key.start, value.end);
        let (before, after) = (&self.text[..start], &self.text[end..]);
        let (range, text) = match (types.inside, after.trim_start().strip_prefix(',')) {
            (Some(_), Some(rest)) => (start..self.text.len() - rest.trim_start_matches(' ').len(), ""),
            (Some(_), None) => {
                (before.trim_end_matches(' ').strip_suffix(',').map_or(start, str::len)..end, "")
            }
            (None, _) if types.entries.len() == 1 => (start..end, "{}"),
            (None, _) => {
                (self.line_start(start)..after.find('\n').map_or(self.text.len(), |at| end + at + 1), "")
            }
        };
        self.text.replace_range(range, text);
        Some(())
    }

    fn change(&self, map: &Map, path: &[&str], value: &str) -> Option<(Range<usize>, String)> {
        let (key, rest) = path.split_first()?;
        match map.get(key) {
            None if map.get("<<").is_none() => self.addition(map, path, value),
            Some((_, Item::Map(inner))) => self.change(inner, rest, value),
            Some((_, Item::Scalar(old))) => {
                let space = if old.start == old.end { " " } else { "" };
                Some((old.start..old.end, format!("{space}{}", flow(rest, value))))
            }
            _ => None,
        }
    }

    /// A new key goes after the entry's `name`, and first in any other mapping.
    fn addition(&self, map: &Map, path: &[&str], value: &str) -> Option<(Range<usize>, String)> {
        let (key, rest) = path.split_first()?;
        if let Some(at) = map.inside {
            let comma = if map.entries.is_empty() { "" } else { ", " };
            return Some((at..at, format!("{}: {}{comma}", spelled(key), flow(rest, value))));
        }
        let first = map.entries.first()?.0.start;
        let indent = self.text[self.line_start(first)..first].chars().count();
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let break_at = |depth: usize| format!("{newline}{}", " ".repeat(indent + 2 * depth));
        let keys = rest.iter().zip(1..).map(|(key, depth)| format!("{}{}:", break_at(depth), spelled(key)));
        let block = format!("{}:{} {value}", spelled(key), keys.collect::<String>());
        match map.get("name") {
            Some((_, Item::Scalar(name))) if name.value == self.seed => {
                let end = name.end;
                let at = self.text[end..].find(['\r', '\n']).map_or(self.text.len(), |at| end + at);
                Some((at..at, format!("{}{block}", break_at(0))))
            }
            _ => Some((first..first, format!("{block}{}", break_at(0)))),
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    fn entry(&self) -> Option<Map> {
        let body = self.text.trim_start_matches('\u{feff}');
        // The parser panics on a block scalar that ends the input.
        let ended = format!("{body}\n");
        let mut parser = Parser::new();
        parser.set_input(ended.as_bytes());
        let events = parser.collect::<Result<Vec<_>, _>>().ok()?.into_iter();
        let mut reader = Reader { events, skipped: self.text.len() - body.len() };
        // The starts of the stream and of the document.
        reader.events.nth(1)?;
        let Item::Map(root) = reader.item()? else { return None };
        let (_, Item::List(seeds)) = root.entries.into_iter().find(|(key, _)| key.value == "seeds")? else {
            return None;
        };
        let is_seed =
            |map: &Map| matches!(map.get("name"), Some((_, Item::Scalar(name))) if name.value == self.seed);
        seeds
            .into_iter()
            .find_map(|item| if let Item::Map(map) = item { Some(map).filter(is_seed) } else { None })
    }
}

struct Reader {
    events: std::vec::IntoIter<Event>,
    /// The bytes before the text that was parsed.
    skipped: usize,
}

impl Reader {
    /// `None` at the end of a list or a mapping.
    fn item(&mut self) -> Option<Item> {
        let event = self.events.next()?;
        let offset = |index: u64| Some(self.skipped + usize::try_from(index).ok()?);
        let (start, end) = (offset(event.start_mark.index)?, offset(event.end_mark.index)?);
        let (item, anchor) = match event.data {
            EventData::Scalar { style: ScalarStyle::Literal | ScalarStyle::Folded, .. }
            | EventData::Alias { .. } => (Item::Untouchable, None),
            EventData::Scalar { value, anchor, .. } => (Item::Scalar(Scalar { value, start, end }), anchor),
            EventData::SequenceStart { anchor, .. } => {
                (Item::List(std::iter::from_fn(|| self.item()).collect()), anchor)
            }
            EventData::MappingStart { anchor, style, .. } => {
                let mut entries = Vec::new();
                while let Some(key) = self.item() {
                    if let (Item::Scalar(key), value) = (key, self.item()?) {
                        entries.push((key, value));
                    }
                }
                let inside = (style == MappingStyle::Flow).then_some(end);
                (Item::Map(Map { inside, entries }), anchor)
            }
            _ => return None,
        };
        Some(if anchor.is_some() { Item::Untouchable } else { item })
    }
}

fn flow(path: &[&str], value: &str) -> String {
    path.iter().rev().fold(value.to_owned(), |inner, key| format!("{{{}: {inner}}}", spelled(key)))
}

/// In quotes, unless YAML reads it as this same text without.
fn spelled(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || " _-".contains(c))
        && !KEYWORDS.contains(&&*text.to_lowercase());
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_type(text: &str, column: &str) -> Option<String> {
        let mut properties = Properties::of(text.to_owned(), "fees");
        properties.set(&["column_types", column], "text")?;
        Some(properties.text)
    }

    #[test]
    fn adds_keys_and_keeps_comments_and_line_ends() {
        assert_eq!(
            with_type("# é\r\nseeds:\r\n- name: 'fees'   # ours\r\n  description: x\r\n", "no").unwrap(),
            "# é\r\nseeds:\r\n- name: 'fees'   # ours\r\n  config:\r\n    column_types:\r\n      \"no\": text\r\n  description: x\r\n"
        );
        assert_eq!(
            with_type("seeds:\n  - name: fees\n    config:\n        tags: [a]\n", "zip").unwrap(),
            "seeds:\n  - name: fees\n    config:\n        column_types:\n          zip: text\n        tags: [a]\n"
        );
        assert_eq!(
            with_type("seeds:\n  - name: fees\n    config: # later\n  - name: other\n", "zip").unwrap(),
            "seeds:\n  - name: fees\n    config: {column_types: {zip: text}} # later\n  - name: other\n"
        );
    }

    #[test]
    fn changes_and_removes_types_in_either_style() {
        let flow = "seeds: [{name: fees, config: {column_types: {a: \"int\" , b: date}}}]";
        assert_eq!(with_type(flow, "a").unwrap(), flow.replace("\"int\"", "text"));
        assert_eq!(with_type(flow, "c").unwrap(), flow.replace("{a:", "{c: text, a:"));
        let block = "seeds:\n- name: fees\n  config:\n    column_types:\n      a: int # why\n      b: date\n";
        for (text, left) in [(flow, "column_types: {}"), (block, "column_types:\n      {}\n")] {
            let mut properties = Properties::of(text.to_owned(), "fees");
            properties.remove_type("a").unwrap();
            properties.remove_type("b").unwrap();
            assert!(properties.text.contains(left), "{}", properties.text);
        }
    }

    #[test]
    fn reads_a_file_that_ends_without_a_line_break() {
        assert_eq!(
            with_type("seeds:\n- name: fees\n  description: |\n    Per parcel", "zip").unwrap(),
            "seeds:\n- name: fees\n  config:\n    column_types:\n      zip: text\n  description: |\n    Per parcel"
        );
        assert_eq!(
            with_type("seeds:\n- name: fees\n  config:", "zip").unwrap(),
            "seeds:\n- name: fees\n  config: {column_types: {zip: text}}"
        );
    }

    #[test]
    fn leaves_alone_what_other_seeds_share() {
        let text = "seeds:\n- name: fees\n  config: &both {tags: [a]}\n- name: other\n  config: *both\n";
        assert_eq!(with_type(text, "zip"), None);
    }
}
