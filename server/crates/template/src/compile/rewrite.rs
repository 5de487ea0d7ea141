//! Respells the syntax that dbt accepts and minijinja's parser does not.

use std::borrow::Cow;
use std::iter::repeat_n;
use std::ops::Range;

use minijinja::machinery::{self, Token};
use minijinja::syntax::SyntaxConfig;
use tidemark_diagnostic::Result;

use crate::Source;

/// The parser and the syntax tree recurse once for each operator and each `elif`.
pub(super) const MAX_CHAIN: usize = 4000;

/// The escapes that Python reads otherwise, each with a spelling that gives its value.
const ESCAPES: [(&str, &str); 5] =
    [("\\/", "\\\\/"), ("\\a", "\\x07"), ("\\v", "\\x0b"), ("\\\n", ""), ("\\\r\n", "")];

/// The text that is parsed, and the way back to the text that was written.
pub(super) struct Rewritten {
    pub text: String,
    /// Offsets that correspond, as (rewritten, original), after each edit.
    anchors: Vec<(usize, usize)>,
}

impl Rewritten {
    pub fn unchanged(source: &Source) -> Self {
        Self { text: source.text().to_owned(), anchors: Vec::new() }
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let passed = self.anchors.partition_point(|(rewritten, _)| *rewritten <= offset);
        self.anchors[..passed].last().map_or(offset, |(rewritten, original)| original + (offset - rewritten))
    }
}

/// Whether `text` is safe to parse as it is, and means the same to minijinja if it parses at all.
pub(super) fn is_optional(text: &str) -> bool {
    text.len() <= MAX_CHAIN && text.match_indices('\\').all(|(offset, _)| escape_edit(text, offset).is_none())
}

type Lexeme<'a> = (Token<'a>, Range<usize>);
type Edit = (Range<usize>, &'static str);

pub(super) fn rewrite(source: &Source) -> Result<Rewritten> {
    let text = &*with_plain_spaces(source.text());
    let mut edits = Vec::new();
    let mut tag: Vec<Lexeme> = Vec::new();
    let mut branches = 0;
    // The parser reports whatever stops the tokenizer.
    for (token, span) in machinery::tokenize(text, false, SyntaxConfig::default()).map_while(Result::ok) {
        let range = span.start_offset as usize..span.end_offset as usize;
        branches += usize::from(matches!(token, Token::Ident("elif")));
        match token {
            Token::TemplateData(_) | Token::BlockStart | Token::VariableStart => tag.clear(),
            Token::BlockEnd | Token::VariableEnd => {
                if branches > MAX_CHAIN || longest_chain(&tag) > MAX_CHAIN {
                    let message =
                        format!("more than {MAX_CHAIN} operators or `elif` branches are chained here");
                    return Err(source.error(range.start, message).hint("use a loop over a list instead"));
                }
                expression_edits(text, &tag, &mut edits);
                if matches!(token, Token::BlockEnd) {
                    statement_edits(&tag, &mut edits);
                } else {
                    bracket_tuple(&tag, &mut edits);
                }
                tag.clear();
            }
            token => tag.push((token, range)),
        }
    }
    check_unclosed(source, &tag)?;
    Ok(apply(text, edits))
}

/// Inside a tag Python takes any white space for a space, such as the no-break one of pasted code. Each
/// becomes as many spaces as it has bytes, so that offsets hold.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    let is_unusual = |letter: char| letter.is_whitespace() && !letter.is_ascii_whitespace();
    if !text.contains(is_unusual) {
        return text.into();
    }
    let respell = |letter: char| {
        if is_unusual(letter) { repeat_n(' ', letter.len_utf8()) } else { repeat_n(letter, 1) }
    };
    let plain: String = text.chars().flat_map(respell).collect();
    let mut mixed = String::with_capacity(text.len());
    for (token, span) in machinery::tokenize(&plain, false, SyntaxConfig::default()).map_while(Result::ok) {
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        if let Token::TemplateData(_) | Token::Str(_) | Token::String(_) = token
            && let Some((between, kept)) = plain.get(mixed.len()..start).zip(text.get(start..end))
        {
            mixed.extend([between, kept]);
        }
    }
    mixed.push_str(plain.get(mixed.len()..).unwrap_or_default());
    mixed.into()
}

fn check_unclosed(source: &Source, tag: &[Lexeme]) -> Result<()> {
    match tag.first() {
        Some((_, range)) if tag.len() > MAX_CHAIN => {
            Err(source.error(range.start, "this tag is never closed"))
        }
        _ => Ok(()),
    }
}

/// An upper bound on the depth of the tag's expression: the most tokens that no comma parts.
fn longest_chain(tag: &[Lexeme]) -> usize {
    let mut outer = Vec::new();
    let (mut base, mut length, mut longest) = (0, 0, 0);
    for (token, _) in tag {
        match nesting(token) {
            1 => {
                outer.push((base, length + 1));
                base = length;
            }
            -1 => (base, length) = outer.pop().unwrap_or_default(),
            _ if matches!(token, Token::Comma) => length = base,
            _ => length += 1,
        }
        longest = longest.max(length);
    }
    longest
}

fn nesting(token: &Token) -> isize {
    match token {
        Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => 1,
        Token::ParenClose | Token::BracketClose | Token::BraceClose => -1,
        _ => 0,
    }
}

/// The tokens that are outside all brackets, with their positions in `tag`.
fn outermost<'a, 'text>(tag: &'a [Lexeme<'text>]) -> impl Iterator<Item = (usize, &'a Token<'text>)> {
    let mut depth = 0;
    tag.iter().map(|(token, _)| token).enumerate().filter(move |(_, token)| {
        depth += nesting(token);
        depth == 0
    })
}

fn expression_edits(text: &str, tag: &[Lexeme], edits: &mut Vec<Edit>) {
    // For each open `[`, its position if it starts a subscript rather than a list.
    let mut subscripts = Vec::new();
    for (index, (token, range)) in tag.iter().enumerate() {
        let follows_operand = tag[..index].last().is_some_and(|(before, _)| ends_operand(before));
        match token {
            Token::Plus if !follows_operand => edits.push((range.clone(), " ")),
            Token::String(_) => {
                let mut bytes = text[range.clone()].bytes().zip(range.clone());
                while let Some((byte, offset)) = bytes.next() {
                    if byte == b'\\' && bytes.next().is_some() {
                        edits.extend(escape_edit(text, offset));
                    }
                }
            }
            Token::BracketOpen => {
                subscripts.push((follows_operand && !ends_in_test(&tag[..index])).then_some(index));
            }
            Token::BracketClose => {
                if let Some(start) = subscripts.pop().flatten() {
                    bracket_tuple(&tag[start + 1..index], edits);
                }
            }
            _ => {}
        }
    }
}

fn escape_edit(text: &str, offset: usize) -> Option<Edit> {
    let (written, respelt) = ESCAPES.iter().find(|(written, _)| text[offset..].starts_with(written))?;
    Some((offset..offset + written.len(), respelt))
}

/// In `x is eq [1, 2]` the brackets are the test's argument.
fn ends_in_test(tokens: &[Lexeme]) -> bool {
    let [before @ .., (Token::Ident(_), _)] = tokens else { return false };
    matches!(before, [.., (Token::Ident("is"), _)] | [.., (Token::Ident("is"), _), (Token::Ident("not"), _)])
}

fn ends_operand(token: &Token) -> bool {
    match token {
        Token::Ident(word) => {
            !matches!(*word, "if" | "elif" | "else" | "and" | "or" | "not" | "in" | "do" | "print")
        }
        Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Int128(_) | Token::Float(_) => true,
        other => nesting(other) < 0,
    }
}

fn statement_edits(mut tag: &[Lexeme], edits: &mut Vec<Edit>) {
    if let [rest @ .., (Token::Colon, colon)] = tag {
        edits.push((colon.clone(), ""));
        tag = rest;
    }
    let [(Token::Ident(keyword), range), rest @ ..] = tag else { return };
    match *keyword {
        "do" => edits.push((range.clone(), "set __discarded =")),
        "print" => {
            let end = rest.last().map_or(range.end, |(_, last)| last.end);
            edits.extend([(range.clone(), "if true %}{{"), (end..end, " }}{% endif")]);
        }
        "macro" | "test" => {
            edits.push((range.clone(), "macro"));
            drop_annotations(rest, edits);
        }
        "materialization" | "docs" => {
            let end = rest.last().map_or(range.end, |(_, last)| last.end);
            edits.push((range.start..end, "macro block()"));
        }
        "endtest" | "endmaterialization" | "enddocs" => edits.push((range.clone(), "endmacro")),
        "for" => {
            let position = |words: &[&str], tokens| {
                let mut outer = outermost(tokens);
                outer
                    .find(|(_, token)| matches!(token, Token::Ident(word) if words.contains(word)))
                    .map(|found| found.0)
            };
            let items = position(&["in"], rest).map_or(&[][..], |index| &rest[index + 1..]);
            bracket_tuple(&items[..position(&["if", "recursive"], items).unwrap_or(items.len())], edits);
        }
        _ => {}
    }
}

/// `a, b` becomes `(a, b)`.
fn bracket_tuple(tokens: &[Lexeme], edits: &mut Vec<Edit>) {
    if let [(_, first), .., (_, last)] = tokens
        && outermost(tokens).any(|(_, token)| matches!(token, Token::Comma))
    {
        edits.extend([(first.start..first.start, "("), (last.end..last.end, ")")]);
    }
}

/// Drops the `: type` after a parameter's name.
fn drop_annotations(header: &[Lexeme], edits: &mut Vec<Edit>) {
    let [_name, (Token::ParenOpen, _), parameters @ .., _] = header else { return };
    let mut start = None;
    for (index, token) in outermost(parameters) {
        match token {
            Token::Colon => start = Some(parameters[index].1.start),
            Token::Comma | Token::Assign => {
                edits.extend(start.take().map(|from| (from..parameters[index].1.start, "")));
            }
            _ => {}
        }
    }
    edits.extend(start.zip(parameters.last()).map(|(from, (_, last))| (from..last.end, "")));
}

fn apply(original: &str, mut edits: Vec<Edit>) -> Rewritten {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut result = Rewritten { text: String::with_capacity(original.len()), anchors: Vec::new() };
    let mut copied = 0;
    for (range, replacement) in edits {
        // An edit inside a part that has been replaced has nothing left to change.
        let Some(kept) = original.get(copied..range.start) else { continue };
        result.text.extend([kept, replacement]);
        copied = range.end;
        result.anchors.push((result.text.len(), copied));
    }
    result.text.push_str(&original[copied..]);
    result
}
