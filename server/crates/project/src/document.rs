//! Reads a YAML file value by value, rendering Jinja on the way and reporting mistakes at their lines.

use std::fmt::Display;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_template::yaml::{self, Kind, Position};
use tidemark_template::{Source, has_jinja, value};

use crate::context::YamlScope;
use crate::problems::{Problems, misspelt_key};
use crate::{Json, Map, SourceFile};

#[derive(Clone)]
pub(crate) struct Document {
    pub file: Arc<SourceFile>,
    pub scope: YamlScope,
    pub problems: Arc<Problems>,
    root: yaml::Node,
}

impl Document {
    /// `None` if the file is not a YAML mapping; the reason is among the problems.
    pub fn parse(file: Arc<SourceFile>, scope: YamlScope, problems: &Arc<Problems>) -> Option<Self> {
        let parse = if scope.holds_secrets { yaml::parse_secret } else { yaml::parse };
        // As in dbt, a block of text at the very end of a file has no closing line break.
        let parsed = problems.keep(parse(file.text.trim_end(), &file.shown_path))?;
        for duplicate in parsed.duplicate_keys {
            problems.warn("DuplicateYAMLKeysDeprecation", duplicate);
        }
        let document = Self { file, scope, problems: problems.clone(), root: parsed.root };
        (document.root.is_null() || document.root().is_mapping()).then_some(document)
    }

    pub fn root(&self) -> Yaml<'_> {
        Yaml { document: self, node: &self.root, key: "", position: self.root.position }
    }
}

/// One value of a [`Document`]. A getter that meets a mistake reports it and acts as if the key were absent.
#[derive(Clone, Copy)]
pub(crate) struct Yaml<'a> {
    pub document: &'a Document,
    pub node: &'a yaml::Node,
    /// The key that it, or its list, is under.
    pub key: &'a str,
    position: Position,
}

impl<'a> Yaml<'a> {
    pub fn line(self) -> usize {
        self.position.line
    }

    pub fn place(self) -> Place {
        let file = &self.document.file;
        if self.document.scope.holds_secrets {
            return Place::line(&file.shown_path, self.line());
        }
        file.place(self.line()).column(self.position.column)
    }

    pub fn report(self, error: Diagnostic) {
        self.document.problems.error(error.or_at(|| self.place()));
    }

    pub fn fail(self, message: impl Display, hint: impl Display) {
        self.report(Diagnostic::new(message).hint(hint));
    }

    pub fn warn(self, event: &str, warning: Diagnostic) {
        self.document.problems.warn(event, warning.at(self.place()));
    }

    pub fn keep<T>(self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report(error)).ok()
    }

    /// Reports it if it is not.
    pub fn is_mapping(self) -> bool {
        let is_mapping = self.node.as_mapping().is_some();
        if !is_mapping {
            let subject =
                if self.key.is_empty() { "this file".into() } else { format!("this part of `{}`", self.key) };
            self.fail(
                format!("{subject} must be a mapping"),
                "write it as `key: value` lines, and check the indentation",
            );
        }
        is_mapping
    }

    fn child(self, key: &'a str, entry: &'a yaml::Entry) -> Self {
        Self { document: self.document, node: &entry.value, key, position: entry.key.position }
    }

    /// The value under `key`, even if it is null.
    pub fn written(self, key: &str) -> Option<Self> {
        // Looking through a few keys is quicker than hashing one.
        self.entries().find(|entry| entry.key == key)
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.written(key).filter(|value| !value.node.is_null())
    }

    /// The mapping under `key`.
    pub fn section(self, key: &str) -> Option<Self> {
        self.get(key).filter(|value| value.is_mapping())
    }

    pub fn entries(self) -> impl Iterator<Item = Self> {
        self.node.as_mapping().into_iter().flatten().map(move |(key, entry)| self.child(key, entry))
    }

    /// The items of a list, or else the value itself.
    pub fn one_or_many(self) -> impl Iterator<Item = Self> {
        let items = self.node.as_sequence().unwrap_or(std::slice::from_ref(self.node));
        items.iter().map(move |node| Self { node, position: node.position, ..self })
    }

    /// The items of the list under `key`.
    pub fn items(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let list = self.get(key).filter(|list| {
            let is_list = list.node.as_sequence().is_some();
            if !is_list {
                list.fail(format!("`{key}` must be a list"), "start each item with `- `");
            }
            is_list
        });
        list.into_iter().flat_map(Self::one_or_many)
    }

    /// The mappings in the list under `key`, each with its `name`.
    pub fn named_items(self, key: &str) -> impl Iterator<Item = (String, Self)> + use<'a> {
        self.items(key)
            .filter(|item| item.is_mapping())
            .filter_map(|item| Some((item.required("name")?, item)))
    }

    /// The value as written.
    pub fn raw(self) -> Json {
        self.node.to_json()
    }

    /// The text, as a template that knows its place in the file.
    pub fn source(self, text: &str) -> Source {
        Source::embedded(self.document.file.shown_path.as_str(), self.node.position.line, text)
    }

    pub fn try_render(self, text: &str) -> Result<Json> {
        let rendered = self.document.scope.renderer().render_native(&self.source(text));
        rendered.and_then(|rendered| value::to_json(&rendered)).map_err(|error| error.at(self.place()))
    }

    /// The value with the Jinja in its strings rendered.
    pub fn json(self) -> Json {
        match &self.node.kind {
            Kind::Text(text) if has_jinja(text) => self.keep(self.try_render(text)).unwrap_or_default(),
            Kind::Sequence(_) => self.one_or_many().map(Self::json).collect(),
            Kind::Mapping(_) => self.entries().map(|entry| (entry.key, entry.json())).collect(),
            _ => self.raw(),
        }
    }

    pub fn as_text(self) -> Option<String> {
        let hint = match self.json() {
            Json::Null => return None,
            Json::String(text) => return Some(text),
            Json::Number(number) => return Some(number.to_string()),
            Json::Bool(_) => "put it in quotes: YAML reads yes, no, on and off as booleans",
            _ => "if it starts with `{{`, put it in quotes",
        };
        self.fail(format!("`{}` must be text", self.key), hint);
        None
    }

    pub fn text(self, key: &str) -> Option<String> {
        self.get(key)?.as_text()
    }

    pub fn required(self, key: &str) -> Option<String> {
        if self.get(key).is_none() {
            let missing = Diagnostic::new(format!("this entry has no `{key}`"));
            self.report(match self.entries().find(|entry| misspelt_key(entry.key, [key]).is_some()) {
                Some(slip) => missing.hint(format!("did you mean `{key}` where it says `{}`?", slip.key)),
                None => missing.hint(format!("add `{key}: …`")),
            });
        }
        self.text(key)
    }

    /// A key that takes one string or a list of them.
    pub fn strings(self, key: &str) -> Vec<String> {
        let Some(value) = self.get(key) else { return Vec::new() };
        match value.json() {
            Json::Array(items) => items.iter().map(crate::python::str).collect(),
            Json::Null => Vec::new(),
            other => vec![crate::python::str(&other)],
        }
    }

    pub fn map(self, key: &str) -> Map {
        self.parse(key).unwrap_or_default()
    }

    pub fn deserialize<T: DeserializeOwned>(self) -> Option<T> {
        self.keep(typed::<Option<T>>(self.json(), self.key))?
    }

    pub fn parse<T: DeserializeOwned>(self, key: &str) -> Option<T> {
        self.get(key)?.deserialize()
    }

    /// Warns of keys that look like slips for `known` ones. Other keys are allowed, as in dbt.
    pub fn check_keys(self, known: &[&str]) {
        for entry in self.entries().filter(|entry| !known.contains(&entry.key)) {
            if let Some(meant) = misspelt_key(entry.key, known.iter().copied()) {
                let warning = Diagnostic::new(format!("`{}` means nothing here", entry.key));
                entry.warn("CustomKeyInObjectDeprecation", warning.hint(format!("did you mean `{meant}`?")));
            }
        }
    }
}

/// Reads the value of `key` as a `T`.
pub(crate) fn typed<T: DeserializeOwned>(value: Json, key: &str) -> Result<T> {
    serde_json::from_value(value).map_err(|error| Diagnostic::new(format!("`{key}` is not valid: {error}")))
}
