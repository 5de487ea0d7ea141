//! `text % values` and `text.format(…)`.
//!
//! The fields are found and converted here; minijinja pads and rounds each one.

use minijinja::Value;
use minijinja::formatting::{self, FormatStyle};
use tidemark_diagnostic::{Diagnostic, Result};

use super::{Flavor, Number, Sequence, attribute, downcast, integer, item, items, repr, text_of, type_name};
use crate::{Args, limits, modules};

/// A width or precision with more digits than this is a mistake, and would exhaust memory.
const MAX_WIDTH_DIGITS: usize = 6;

fn format_one(style: FormatStyle, field: &str, value: &Value) -> Result<String> {
    if field.split(|letter: char| !letter.is_ascii_digit()).any(|digits| digits.len() > MAX_WIDTH_DIGITS) {
        bail!("the width in the format `{field}` is too large");
    }
    formatting::format(style, field, std::slice::from_ref(value))
        .or_else(|_| bail!("{} cannot be formatted with `{field}`", type_name(value)))
}

pub(crate) fn printf(pattern: &str, operand: &Value) -> Result<String> {
    let is_tuple = downcast::<Sequence>(operand).is_some_and(|sequence| sequence.flavor() == Flavor::Tuple);
    let mut values = if is_tuple { items(operand)? } else { vec![operand.clone()] }.into_iter();
    let mut result = String::new();
    let mut rest = pattern;
    while let Some((literal, field)) = rest.split_once('%') {
        result.push_str(literal);
        let keyed = field.strip_prefix('(').and_then(|field| field.split_once(')'));
        let field = keyed.map_or(field, |(_, field)| field);
        let (flags, after) =
            field.split_at(field.find(|letter| !"-+ #.0123456789".contains(letter)).unwrap_or(field.len()));
        let mut after = after.chars();
        let Some(conversion) = after.next() else { bail!("the format ends in an unfinished `%`") };
        rest = after.as_str();
        if conversion == '%' {
            result.push('%');
            continue;
        }
        let value = keyed.map_or_else(|| values.next(), |(key, _)| item(operand, &key.into()));
        let value = value.ok_or_else(|| {
            Diagnostic::new("the format has more `%` fields than values")
                .hint("write `%%` for a percent sign")
        })?;
        result.push_str(&printf_field(flags, conversion, &value)?);
        limits::allow_size(result.len())?;
    }
    if values.next().is_some() && (is_tuple || operand.as_object().is_none()) {
        bail!("the format has fewer `%` fields than values");
    }
    Ok(result + rest)
}

fn printf_field(flags: &str, conversion: char, value: &Value) -> Result<String> {
    let (conversion, value) = match (conversion, Number::of(value)) {
        ('s', _) => ('s', text_of(value)?.as_ref().into()),
        ('r' | 'a', _) => ('s', repr(value)?.into()),
        ('d' | 'i' | 'u', Some(number)) => ('d', number.truncated().map_or_else(|| value.clone(), integer)),
        ('e' | 'E' | 'f' | 'F' | 'g' | 'G', Some(number)) => (conversion, number.to_float().into()),
        _ => (conversion, value.clone()),
    };
    format_one(FormatStyle::Printf, &format!("%{flags}{conversion}"), &value)
}

pub(super) fn str_format(pattern: &str, args: &Args) -> Result<String> {
    Fields { args, next_position: 0 }.fill(pattern)
}

struct Fields<'a> {
    args: &'a Args,
    next_position: usize,
}

impl Fields<'_> {
    fn fill(&mut self, mut rest: &str) -> Result<String> {
        let mut result = String::new();
        while let Some(start) = rest.find(['{', '}']) {
            let (literal, field) = rest.split_at(start);
            result.push_str(literal);
            if field.starts_with("{{") || field.starts_with("}}") {
                result.push_str(&field[..1]);
                rest = &field[2..];
                continue;
            }
            let mut depth = 0;
            let end = field.find(|letter| {
                depth += i32::from(letter == '{') - i32::from(letter == '}');
                depth <= 0
            });
            let Some(end) = end.filter(|end| *end > 0) else {
                return Err(
                    Diagnostic::new("the format has an unmatched brace").hint("double a brace to print it")
                );
            };
            result.push_str(&limits::deeper_value(|| self.field(&field[1..end]))?);
            limits::allow_size(result.len())?;
            rest = &field[end + 1..];
        }
        Ok(result + rest)
    }

    /// One `name!conversion:specification`.
    fn field(&mut self, field: &str) -> Result<String> {
        let (name, specification) = field.split_once(':').unwrap_or((field, ""));
        let (name, conversion) = name.split_once('!').unwrap_or((name, ""));
        let value = self.value(name)?;
        let value = match conversion {
            "" => value,
            "s" => text_of(&value)?.as_ref().into(),
            _ => repr(&value)?.into(),
        };
        let specification = self.fill(specification)?;
        if specification.is_empty() {
            return Ok(text_of(&value)?.into_owned());
        }
        if let Some(formatted) = modules::strftime(&value, &specification) {
            return Ok(formatted);
        }
        if let (Some(width), Some(number)) = (specification.strip_suffix('%'), Number::of(&value)) {
            return format_one(
                FormatStyle::StrFormat,
                &format!("{{:{width}f}}%"),
                &(number.to_float() * 100.0).into(),
            );
        }
        let value = match Number::of(&value) {
            Some(Number::Integer(whole)) => integer(whole),
            Some(number) => number.to_float().into(),
            None => text_of(&value)?.as_ref().into(),
        };
        format_one(FormatStyle::StrFormat, &format!("{{:{specification}}}"), &value)
    }

    /// `0`, `name`, `name.attribute` or `name[key]`; an empty name takes the next position.
    fn value(&mut self, path: &str) -> Result<Value> {
        let mut steps = path.split(['.', '[']);
        let first = match steps.next().unwrap_or_default() {
            "" => {
                self.next_position += 1;
                self.args.positional.get(self.next_position - 1)
            }
            name => name
                .parse()
                .map_or_else(|_| self.args.named(name), |index: usize| self.args.positional.get(index)),
        };
        let Some(first) = first else { bail!("`format` was given no value for `{{{path}}}`") };
        Ok(steps.fold(first.clone(), |value, step| {
            let inner = match step.strip_suffix(']') {
                Some(key) => item(&value, &key.parse::<i64>().map_or_else(|_| key.into(), Value::from)),
                None => attribute(&value, step),
            };
            inner.unwrap_or_default()
        }))
    }
}
