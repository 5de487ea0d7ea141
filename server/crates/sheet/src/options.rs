//! What a file cannot say about itself.

use std::collections::BTreeMap;

use encoding_rs::Encoding;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_report::seed::Choices;

use crate::moment::Order;
use crate::number::Mark;

#[derive(Clone, Debug)]
pub struct KnownColumn {
    pub name: String,
    /// An inferred type that the column keeps unless its new values need a wider one.
    pub data_type: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The seed's present columns. Headers that differ from them only in case, spacing or order are
    /// matched to them.
    pub known_columns: Vec<KnownColumn>,
    /// SQL types by column name, as in dbt's `column_types`.
    pub(crate) types: BTreeMap<String, String>,
    /// Trims text, composes accents and drops rows of bare separators.
    pub(crate) tidy: bool,
    pub(crate) delimiter: Option<u8>,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) sheet: Option<String>,
    pub(crate) header_line: Option<u64>,
    pub(crate) decimal_mark: Option<Mark>,
    pub(crate) date_order: Option<Order>,
    pub(crate) skip_units: Option<bool>,
    pub(crate) skip_totals: Option<bool>,
}

impl Options {
    /// The names of [`Choices::settings`].
    pub const SETTINGS: [&str; 8] = [
        "delimiter",
        "encoding",
        "sheet",
        "header_line",
        "decimal_mark",
        "date_order",
        "units_row",
        "totals_row",
    ];

    /// Each setting's value under which a file from [`Table::write_clean`](crate::Table::write_clean)
    /// reads as it was written.
    pub const CLEAN: [(&str, &str); 5] = [
        ("encoding", "utf-8"),
        ("header_line", "1"),
        ("decimal_mark", "point"),
        ("units_row", "keep"),
        ("totals_row", "keep"),
    ];

    pub fn new(choices: &Choices) -> Result<Self> {
        let mut options = Self { types: choices.types.clone(), tidy: !choices.untidy, ..Self::default() };
        options.types.retain(|_, data_type| !data_type.is_empty());
        for (name, value) in choices.settings.iter().filter(|(_, value)| !value.is_empty()) {
            options.set(name, value)?;
        }
        Ok(options)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let wrong = |expected: &str| {
            Diagnostic::new(format!("`{name}` cannot be `{value}`")).hint(format!("use {expected}"))
        };
        let skip = || match value {
            "skip" => Ok(true),
            "keep" => Ok(false),
            _ => Err(wrong("`skip` or `keep`")),
        };
        match name {
            "delimiter" => {
                self.delimiter = Some(match value.as_bytes() {
                    b"\\t" | b"tab" => b'\t',
                    [byte] if !b"\"\r\n\0".contains(byte) => *byte,
                    _ => return Err(wrong("one ASCII character, such as `;`, or `tab`")),
                });
            }
            "encoding" => {
                let found = Encoding::for_label_no_replacement(value.as_bytes());
                self.encoding = Some(found.ok_or_else(|| wrong("a name such as `utf-8` or `windows-1252`"))?);
            }
            "sheet" => self.sheet = Some(value.to_owned()),
            "header_line" => {
                let line = value.parse().ok().filter(|line| *line > 0);
                self.header_line = Some(line.ok_or_else(|| wrong("a line number, counted from 1"))?);
            }
            "decimal_mark" => {
                let mark = Mark::ALL.into_iter().find(|mark| mark.name() == value);
                self.decimal_mark = Some(mark.ok_or_else(|| wrong("`point` or `comma`"))?);
            }
            "date_order" => {
                let order = Order::ALL.into_iter().find(|order| order.name() == value);
                self.date_order =
                    Some(order.ok_or_else(|| wrong("`day-first`, `month-first` or `year-first`"))?);
            }
            "units_row" => self.skip_units = Some(skip()?),
            "totals_row" => self.skip_totals = Some(skip()?),
            _ => {
                return Err(Diagnostic::new(format!("there is no seed setting called `{name}`"))
                    .hint(format!("the settings are {}", Self::SETTINGS.join(", ")))
                    .suggest(name, Self::SETTINGS));
            }
        }
        Ok(())
    }

    /// The separator that was set, or a comma.
    pub fn delimiter(&self) -> u8 {
        self.delimiter.unwrap_or(b',')
    }
}
