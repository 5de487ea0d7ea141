//! Writes a value as dbt's `toyaml` does, so that YAML 1.1 reads it back the same.

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use minijinja::Value;
use minijinja::value::ValueKind;
use tidemark_diagnostic::{Context, Result};

use super::scalar;
use crate::limits;
use crate::value::{self, Object};

/// `None` if it holds something that is not data, such as a relation.
pub(crate) fn write(data: &Value, sort_keys: bool) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    let mut writer = Writer { emitter: Emitter::new(), sort_keys, length: 0, is_data: true };
    writer.emitter.set_output(&mut bytes);
    writer.emit(Event::stream_start(Encoding::Utf8))?;
    writer.emit(Event::document_start(None, &[], true))?;
    writer.value(data)?;
    writer.emit(Event::document_end(true))?;
    writer.emit(Event::stream_end())?;
    let is_data = writer.is_data;
    drop(writer);
    is_data.then(|| String::from_utf8(bytes).context("cannot write YAML")).transpose()
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    sort_keys: bool,
    /// The bytes of all scalars so far.
    length: usize,
    is_data: bool,
}

impl Writer<'_> {
    fn emit(&mut self, event: Event) -> Result<()> {
        self.emitter.emit(event).context("cannot write YAML")
    }

    fn value(&mut self, data: &Value) -> Result<()> {
        match value::as_object(data).filter(|object| object.length().is_some()).map(Object::is_mapping) {
            Some(true) => limits::deeper_value(|| self.mapping(data)),
            Some(false) => limits::deeper_value(|| self.sequence(data)),
            None => self.scalar(data),
        }
    }

    fn mapping(&mut self, data: &Value) -> Result<()> {
        let mut entries = value::entries(data)?;
        if self.sort_keys {
            entries = value::sort_by_key(entries, false, |(key, _)| Ok(key.clone()))?;
        }
        self.emit(Event::mapping_start(None, None, true, MappingStyle::Block))?;
        entries.iter().flat_map(|(key, item)| [key, item]).try_for_each(|part| self.value(part))?;
        self.emit(Event::mapping_end())
    }

    fn sequence(&mut self, data: &Value) -> Result<()> {
        self.emit(Event::sequence_start(None, None, true, SequenceStyle::Block))?;
        value::items(data)?.iter().try_for_each(|item| self.value(item))?;
        self.emit(Event::sequence_end())
    }

    fn scalar(&mut self, data: &Value) -> Result<()> {
        self.is_data &=
            data.as_object().is_none() || matches!(value::type_name(data), "date" | "datetime" | "Decimal");
        let text = value::to_text(data)?;
        let looks_typed = || scalar::resolve(&text).is_some() || matches!(&*text, "<<" | "=");
        let needs_quotes = data.kind() == ValueKind::String && looks_typed();
        let text = match (data.kind(), &*text) {
            (ValueKind::Undefined | ValueKind::None, _) => "null".to_owned(),
            (ValueKind::Bool, _) => text.to_lowercase(),
            (ValueKind::Number, "nan" | "inf") => format!(".{text}"),
            (ValueKind::Number, "-inf") => "-.inf".to_owned(),
            // Without a point, `1e+20` is text.
            (ValueKind::Number, _) if !text.contains('.') => text.replace('e', ".0e"),
            _ => text,
        };
        self.length += text.len();
        limits::allow_size(self.length).and(limits::allow_text(text.len()))?;
        self.emit(Event::scalar(None, None, &text, !needs_quotes, true, ScalarStyle::Any))
    }
}
