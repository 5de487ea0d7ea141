//! YAML 1.1 as dbt reads it, with the position of every value.
//!
//! `yes` and `off` are booleans, `010` is octal, `2024-01-31` is a date, anchors and merge keys work,
//! and the last of two equal keys wins.

mod reader;
mod scalar;
mod writer;

use std::sync::Arc;

use chrono::{FixedOffset, NaiveDate, NaiveDateTime};
use indexmap::IndexMap;
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

pub(crate) use self::writer::write;
use crate::{modules, value};

/// Reads one YAML document. `path` names it in errors. Empty text gives a null root.
pub fn parse(text: &str, path: &str) -> Result<Document> {
    reader::read(text, path, reader::Quoting::Excerpts)
}

/// Like [`parse`], for a file that holds passwords: errors give a position and quote nothing.
pub fn parse_secret(text: &str, path: &str) -> Result<Document> {
    reader::read(text, path, reader::Quoting::Nothing)
}

#[derive(Debug, Clone)]
pub struct Document {
    pub root: Node,
    /// One warning for each key written twice in a mapping.
    pub duplicate_keys: Vec<Diagnostic>,
}

/// A value and where it starts. Cloning is cheap: text and collections are shared.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub position: Position,
}

/// A line and a column, both counted from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Arc<str>),
    Date(NaiveDate),
    /// A wall-clock time, and its offset if one was written.
    Timestamp(NaiveDateTime, Option<FixedOffset>),
    Sequence(Arc<[Node]>),
    Mapping(Arc<Mapping>),
}

/// Entries in the order written, by the text of their keys.
pub type Mapping = IndexMap<Arc<str>, Entry>;

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// The key, with its own type and position.
    pub key: Node,
    pub value: Node,
}

impl Node {
    /// The value under `key`, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        Some(&self.as_mapping()?.get(key)?.value)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(flag) = self.kind { Some(flag) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    pub fn as_sequence(&self) -> Option<&[Node]> {
        if let Kind::Sequence(items) = &self.kind { Some(items) } else { None }
    }

    pub fn as_mapping(&self) -> Option<&Mapping> {
        if let Kind::Mapping(entries) = &self.kind { Some(entries) } else { None }
    }

    /// The same data for a template, with dates as `datetime` objects.
    pub fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Null => value::none(),
            Kind::Bool(flag) => (*flag).into(),
            Kind::Integer(number) => (*number).into(),
            Kind::Float(number) => (*number).into(),
            Kind::Text(text) => text.clone().into(),
            Kind::Date(date) => modules::date(*date),
            Kind::Timestamp(time, offset) => modules::datetime(*time, *offset),
            Kind::Sequence(items) => value::list(items.iter().map(Node::to_value)),
            Kind::Mapping(entries) => {
                value::dict(entries.values().map(|entry| (entry.key.to_value(), entry.value.to_value())))
            }
        }
    }

    /// The same data as JSON. Keys, dates and timestamps become text; infinity and NaN become null.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.kind {
            Kind::Null => serde_json::Value::Null,
            Kind::Bool(flag) => (*flag).into(),
            Kind::Integer(number) => (*number).into(),
            Kind::Float(number) => (*number).into(),
            Kind::Text(text) => text.as_ref().into(),
            Kind::Date(date) => date.to_string().into(),
            Kind::Timestamp(time, offset) => {
                let offset = offset.map_or_default(|offset| offset.to_string());
                format!("{time}{offset}").into()
            }
            Kind::Sequence(items) => items.iter().map(Node::to_json).collect(),
            Kind::Mapping(entries) => {
                entries.iter().map(|(key, entry)| (key.to_string(), entry.value.to_json())).collect()
            }
        }
    }
}
