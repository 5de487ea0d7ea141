//! Builds the tree from libyaml's events. dbt reads with libyaml too, so both accept the same layouts.

use std::collections::HashMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use libyaml_safer::{Event, EventData, Mark, Parser, ScalarStyle};
use tidemark_diagnostic::{Diagnostic, Place, Result};

use super::{Document, Entry, Kind, Mapping, Node, Position, scalar};

const MAX_DEPTH: usize = 100;
/// How many values aliases may add to a document. Nine lines of them can stand for a billion.
const MAX_ALIASED_VALUES: usize = 1_000_000;
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Excerpts,
    Nothing,
}

pub(super) fn read(text: &str, path: &str, quoting: Quoting) -> Result<Document> {
    let text = text.trim_start_matches('\u{feff}');
    let mut parser = Parser::new();
    // The parser panics on a block scalar that ends the input, so a line break always follows.
    parser.set_input(std::io::Read::chain(text.as_bytes(), &b"\n"[..]));
    let mut reader = Reader {
        parser,
        text,
        path,
        quoting,
        bytes_read: 0,
        anchors: HashMap::new(),
        weight: 0,
        aliased: 0,
        deepest: 0,
        duplicate_keys: Vec::new(),
    };
    let root = reader.document()?;
    Ok(Document { root, duplicate_keys: reader.duplicate_keys })
}

struct Anchored {
    node: Node,
    weight: usize,
    height: usize,
}

struct Reader<'a> {
    parser: Parser<std::io::Chain<&'a [u8], &'static [u8]>>,
    text: &'a str,
    path: &'a str,
    quoting: Quoting,
    /// Where the last event ended.
    bytes_read: usize,
    anchors: HashMap<String, Anchored>,
    /// The values read so far, aliases expanded. Long text counts as several.
    weight: usize,
    aliased: usize,
    deepest: usize,
    duplicate_keys: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn document(&mut self) -> Result<Node> {
        let mut root = None;
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamEnd => return Ok(root.unwrap_or_default()),
                EventData::DocumentStart { .. } if root.is_some() => {
                    let error = self.error(position(event.start_mark), "a second YAML document starts here");
                    return Err(error.hint("remove the `---`, or move what follows to a file of its own"));
                }
                EventData::StreamStart { .. }
                | EventData::DocumentStart { .. }
                | EventData::DocumentEnd { .. } => {}
                _ => root = Some(self.node(event, 0)?),
            }
        }
    }

    fn next(&mut self) -> Result<Event> {
        // The parser also panics on a tag that a comma follows.
        let parsed =
            catch_unwind(AssertUnwindSafe(|| self.parser.parse())).map_err(|_| self.malformed_tag())?;
        let event = parsed.map_err(|error| self.syntax_error(&error))?;
        self.bytes_read = usize::try_from(event.end_mark.index).unwrap_or_default();
        Ok(event)
    }

    /// The parser looks ahead, so the tag lies somewhere past the last event.
    fn malformed_tag(&self) -> Diagnostic {
        let rest = self.text.get(self.bytes_read..).unwrap_or_default();
        let is_culprit = |at: &usize| {
            let word = rest[*at..].split(|letter: char| letter.is_whitespace() || letter == '"').next();
            !rest[..*at].ends_with(char::is_alphanumeric)
                && word.is_some_and(|word| word.contains([',', '%']))
        };
        let found = rest.match_indices('!').map(|(at, _)| at).find(is_culprit);
        let place = Place::at_offset("", self.text, self.bytes_read + found.unwrap_or(0));
        let at = Position { line: place.line.unwrap_or(1), column: place.column.unwrap_or(1) };
        self.error(at, "invalid YAML: this `!` tag is malformed").hint(QUOTE_TAG)
    }

    fn syntax_error(&self, error: &libyaml_safer::Error) -> Diagnostic {
        let problem = error.problem();
        let unfinished = problem.contains("end of stream") || problem.contains("expected ':'");
        let mark = error.context_mark().filter(|_| unfinished).or(error.problem_mark()).unwrap_or_default();
        let is_control = |letter: char| letter.is_control() && letter != '\t';
        let with_control = self.text.lines().position(|line| line.contains(is_control));
        let at = match with_control.filter(|_| problem.contains("control")) {
            Some(index) => Position { line: index + 1, column: 1 },
            None => position(mark),
        };
        let line = self.text.lines().nth(at.line - 1).unwrap_or_default();
        self.error(at, format!("invalid YAML: {problem}")).hint(syntax_hint(problem, line))
    }

    fn node(&mut self, event: Event, depth: usize) -> Result<Node> {
        let at = position(event.start_mark);
        let (weight_before, deepest_before) = (self.weight, std::mem::take(&mut self.deepest));
        self.reach(at, depth)?;
        self.weight += 1;
        let (anchor, kind) = match event.data {
            EventData::Alias { anchor } => (None, self.alias(&anchor, at, depth)?),
            EventData::Scalar { anchor, tag, mut value, style, .. } => {
                let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
                let took_added_break =
                    usize::try_from(event.end_mark.index).is_ok_and(|end| end > self.text.len());
                if is_block && took_added_break && self.text.ends_with(|last: char| !last.is_whitespace()) {
                    value.truncate(value.trim_end_matches('\n').len());
                }
                self.weight += value.len() / 256;
                (anchor, self.scalar(&value, tag.as_deref(), style, at)?)
            }
            EventData::SequenceStart { anchor, .. } => (anchor, self.sequence(depth)?),
            EventData::MappingStart { anchor, .. } => (anchor, self.mapping(depth)?),
            _ => return Err(self.error(at, "invalid YAML: a value is missing")),
        };
        let node = Node { kind, position: at };
        if let Some(anchor) = anchor {
            let (weight, height) = (self.weight - weight_before, self.deepest - depth);
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn reach(&mut self, at: Position, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            return Err(self.error(at, format!("the YAML is nested more than {MAX_DEPTH} levels deep")));
        }
        Ok(())
    }

    fn alias(&mut self, name: &str, at: Position, depth: usize) -> Result<Kind> {
        let Some(anchored) = self.anchors.get(name) else {
            let error = self.error(at, format!("the alias {} has no anchor above it", self.quoted(name)));
            return Err(error.hint("define the anchor with `&` first, or quote a value that starts with `*`"));
        };
        let (kind, height) = (anchored.node.kind.clone(), anchored.height);
        self.weight += anchored.weight;
        self.aliased += anchored.weight;
        if self.aliased > MAX_ALIASED_VALUES {
            let error = self.error(at, format!("aliases expand to more than {MAX_ALIASED_VALUES} values"));
            return Err(error.hint("do not build anchors out of many aliases of other anchors"));
        }
        self.reach(at, depth + height).map(|()| kind)
    }

    fn scalar(&self, text: &str, tag: Option<&str>, style: ScalarStyle, at: Position) -> Result<Kind> {
        let typed = match tag.map(|tag| tag.trim_prefix(STANDARD_TAGS)) {
            None if style == ScalarStyle::Plain => scalar::resolve(text),
            None | Some("str" | "!") => None,
            Some("float") => text.parse().ok().map(Kind::Float),
            Some("int" | "bool" | "null" | "timestamp") => scalar::resolve(text),
            Some(tag) => {
                let error = self.error(at, format!("the YAML tag {} is not supported", self.quoted(tag)));
                return Err(error.hint(QUOTE_TAG));
            }
        };
        Ok(typed.unwrap_or_else(|| Kind::Text(text.into())))
    }

    fn sequence(&mut self, depth: usize) -> Result<Kind> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event { data: EventData::SequenceEnd, .. } => return Ok(Kind::Sequence(items.into())),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Kind> {
        let (mut own, mut merged) = (Mapping::new(), Mapping::new());
        loop {
            let event = self.next()?;
            let is_merge = match &event.data {
                EventData::MappingEnd => break,
                EventData::Scalar { value, style: ScalarStyle::Plain, .. } => value == "<<",
                _ => false,
            };
            let key = self.node(event, depth + 1)?;
            let name = self.key_text(&key)?;
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            if is_merge {
                self.merge(&value, &mut merged)?;
                continue;
            }
            let at = key.position;
            if let Some(first) = own.insert(name.clone(), Entry { key, value }) {
                let warning = self.error(at, format!("the key {} is written twice", self.quoted(&name)));
                let hint =
                    format!("this one replaces the one on line {}; remove either", first.key.position.line);
                self.duplicate_keys.push(warning.hint(hint));
            }
        }
        if !merged.is_empty() {
            merged.extend(own);
            own = merged;
        }
        Ok(Kind::Mapping(Arc::new(own)))
    }

    /// Of several merged mappings, the first wins.
    fn merge(&self, value: &Node, merged: &mut Mapping) -> Result<()> {
        for source in value.as_sequence().unwrap_or(std::slice::from_ref(value)).iter().rev() {
            let entries = source.as_mapping().ok_or_else(|| {
                self.error(source.position, "`<<` can merge only mappings").hint("write `<<: *anchor`")
            })?;
            merged.extend(entries.clone());
        }
        Ok(())
    }

    fn key_text(&self, key: &Node) -> Result<Arc<str>> {
        match (&key.kind, key) {
            (Kind::Text(text), _) => Ok(text.clone()),
            (Kind::Sequence(_) | Kind::Mapping(_), _) => Err(self
                .error(key.position, "invalid YAML: a list or mapping is used as a key")
                .hint(QUOTE_JINJA)),
            _ => Ok(key.to_json().to_string().trim_matches('"').into()),
        }
    }

    fn quoted(&self, text: &str) -> String {
        if self.quoting == Quoting::Excerpts { format!("`{text}`") } else { "here".to_owned() }
    }

    fn error(&self, at: Position, message: impl Display) -> Diagnostic {
        let place = match self.quoting {
            Quoting::Excerpts => Place::at_line(self.path, self.text, at.line),
            Quoting::Nothing => Place::line(self.path, at.line),
        };
        Diagnostic::new(message).at(place.column(at.column))
    }
}

const QUOTE_TAG: &str = "quote a value that starts with `!`";
const QUOTE_JINJA: &str = "put quotation marks around a value that starts with `{{` or `{%`";

fn syntax_hint(problem: &str, line: &str) -> &'static str {
    if line.starts_with('\t') || line.contains(" \t") || problem.contains("tab") {
        "indent with spaces, not tabs"
    } else if [": {{", ": {%", "- {{", "- {%"].iter().any(|start| line.contains(start)) {
        QUOTE_JINJA
    } else if problem.contains("end of stream") || problem.contains("expected ','") {
        "close the quotation mark or bracket"
    } else if problem.contains("control") {
        "remove the invisible character, and save the file as UTF-8"
    } else if problem.contains("escape") {
        "use single quotation marks around text that has backslashes"
    } else {
        "check the indentation, and quote a value that contains `: ` or starts with a symbol"
    }
}

fn position(mark: Mark) -> Position {
    let from_one = |index: u64| usize::try_from(index).unwrap_or_default() + 1;
    Position { line: from_one(mark.line), column: from_one(mark.column) }
}
