//! Finds the top-level blocks of a file without parsing the Jinja between them, which dbt ignores.

use std::ops::Range;

use tidemark_diagnostic::Result;

use crate::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Macro,
    Test,
    Materialization,
    Snapshot,
    Docs,
}

impl BlockKind {
    fn of_keyword(keyword: &str) -> Option<Self> {
        match keyword {
            "macro" => Some(Self::Macro),
            "test" => Some(Self::Test),
            "materialization" => Some(Self::Materialization),
            "snapshot" => Some(Self::Snapshot),
            "docs" => Some(Self::Docs),
            _ => None,
        }
    }
}

/// One `{% kind name … %} … {% endkind %}`.
#[derive(Debug, Clone)]
pub struct Block {
    pub kind: BlockKind,
    pub name: String,
    /// What follows the name in the opening tag.
    pub arguments: Source,
    /// The text between the tags, less the white space that `-%}` and `{%-` remove.
    pub body: Source,
    /// The block with both of its tags.
    pub whole: Source,
}

/// The blocks of the given kinds, in order. Other tags are passed over.
pub fn scan_blocks(file: &Source, kinds: &[BlockKind]) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    let mut open: Option<(BlockKind, Tag)> = None;
    let mut control_depth = 0_usize;
    let mut offset = 0;
    while let Some(tag) = next_tag(file, offset)? {
        offset = tag.span.end;
        let kind = BlockKind::of_keyword(tag.keyword).filter(|kind| kinds.contains(kind));
        match (&open, kind) {
            (Some((_, outer)), Some(_)) => {
                return Err(file
                    .error(tag.span.start, format!("this {} starts inside another block", tag.keyword))
                    .hint(format!("close the block above with {{% end{} %}}", outer.keyword)));
            }
            (None, Some(_)) if control_depth > 0 => {
                let message = format!("a {} cannot be defined inside `if` or `for`", tag.keyword);
                return Err(file.error(tag.span.start, message).hint("move it to the top level of the file"));
            }
            (None, Some(kind)) => open = Some((kind, tag)),
            (Some((kind, start)), None) if tag.keyword.strip_prefix("end") == Some(start.keyword) => {
                blocks.push(block(file, *kind, start, &tag)?);
                open = None;
            }
            (None, None) if matches!(tag.keyword, "if" | "for") => control_depth += 1,
            (None, None) if matches!(tag.keyword, "endif" | "endfor") => {
                control_depth = control_depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    match open {
        Some((_, tag)) => Err(file
            .error(tag.span.start, format!("this {} is never closed", tag.keyword))
            .hint(format!("end it with {{% end{} %}}", tag.keyword))),
        None => Ok(blocks),
    }
}

fn block(file: &Source, kind: BlockKind, start: &Tag, end: &Tag) -> Result<Block> {
    let text = file.text();
    let name = word_at(text, start.rest.start);
    if name.is_empty() {
        return Err(file
            .error(start.span.start, format!("this {} has no name", start.keyword))
            .hint("a name is made of letters, digits and underscores"));
    }
    let mut body = start.span.end..end.span.start;
    if text[start.span.clone()].ends_with("-%}") {
        body.start = body.end - text[body.clone()].trim_start().len();
    }
    if text[end.span.clone()].starts_with("{%-") {
        body.end = body.start + text[body.clone()].trim_end().len();
    }
    Ok(Block {
        kind,
        name: text[name.clone()].to_owned(),
        arguments: file.slice(name.end..start.rest.end),
        body: file.slice(body),
        whole: file.slice(start.span.start..end.span.end),
    })
}

struct Tag<'a> {
    keyword: &'a str,
    /// From after the keyword to before the closing delimiter.
    rest: Range<usize>,
    span: Range<usize>,
}

/// The next `{% … %}` that is outside comments, expressions and raw blocks.
fn next_tag(file: &Source, mut offset: usize) -> Result<Option<Tag<'_>>> {
    let text = file.text();
    while let Some(found) = text[offset..].find('{') {
        let start = offset + found;
        let unclosed = |closer: &str| {
            file.error(start, format!("this is never closed by `{closer}`"))
                .hint("look for a missing delimiter or quotation mark")
        };
        let inner = start + 2;
        offset = match text.as_bytes().get(start + 1) {
            Some(b'#') => inner + text[inner..].find("#}").ok_or_else(|| unclosed("#}"))? + 2,
            Some(b'{') => after_closer(text, inner, *b"}}").ok_or_else(|| unclosed("}}"))?,
            Some(b'%') => {
                let keyword = keyword_at(text, inner);
                if keyword.is_empty() {
                    offset = inner;
                    continue;
                }
                let end = after_closer(text, inner, *b"%}").ok_or_else(|| unclosed("%}"))?;
                if &text[keyword.clone()] != "raw" {
                    let rest = keyword.end..text[..end - 2].trim_end_matches(['-', '+']).len();
                    return Ok(Some(Tag { keyword: &text[keyword], rest, span: start..end }));
                }
                after_raw(text, end).ok_or_else(|| unclosed("{% endraw %}"))?
            }
            _ => start + 1,
        };
    }
    Ok(None)
}

fn keyword_at(text: &str, inner: usize) -> Range<usize> {
    word_at(text, inner + usize::from(text[inner..].starts_with(['-', '+'])))
}

fn word_at(text: &str, offset: usize) -> Range<usize> {
    let rest = text[offset..].trim_start();
    let start = text.len() - rest.len();
    let length = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
    start..start + length
}

/// The offset past `closer`, which does not count inside a string.
fn after_closer(text: &str, mut offset: usize, closer: [u8; 2]) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut quote = None;
    loop {
        let byte = *bytes.get(offset)?;
        match quote {
            Some(_) if byte == b'\\' => offset += 1,
            Some(mark) if byte == mark => quote = None,
            None if matches!(byte, b'\'' | b'"') => quote = Some(byte),
            None if bytes[offset..].starts_with(&closer) => return Some(offset + 2),
            _ => {}
        }
        offset += 1;
    }
}

fn after_raw(text: &str, offset: usize) -> Option<usize> {
    let mut tags = text[offset..].match_indices("{%").map(|(found, _)| offset + found + 2);
    let inner = tags.find(|inner| &text[keyword_at(text, *inner)] == "endraw")?;
    after_closer(text, inner, *b"%}")
}
