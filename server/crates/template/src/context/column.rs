//! dbt's `Column`: a name and a PostgreSQL type.

use minijinja::Value;
use tidemark_diagnostic::Result;

use super::relation::quoted;
use crate::Call;
use crate::value::{self, Members, Object};

/// The size that dbt assumes for text of unlimited length.
const UNLIMITED_SIZE: i64 = 256;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// The type without its size, as `information_schema.columns` spells it.
    pub dtype: String,
    pub char_size: Option<i64>,
    pub numeric_precision: Option<i64>,
    pub numeric_scale: Option<i64>,
}

impl Column {
    pub fn new(name: impl Into<String>, dtype: impl Into<String>) -> Self {
        Self { name: name.into(), dtype: dtype.into(), ..Self::default() }
    }

    /// A column of a type written in full, such as `numeric(7,2)` or `character varying(9)`.
    pub fn from_description(name: &str, full_type: &str) -> Self {
        let parts = full_type.strip_suffix(')').and_then(|rest| rest.split_once('('));
        let Some((dtype, sizes)) = parts else { return Self::new(name, full_type) };
        let size = |text: &str| text.trim().parse().ok();
        match sizes.split_once(',') {
            Some((precision, scale)) => Self {
                numeric_precision: size(precision),
                numeric_scale: size(scale),
                ..Self::new(name, dtype)
            },
            None => Self { char_size: size(sizes), ..Self::new(name, dtype) },
        }
    }

    fn is(&self, types: &[&str]) -> bool {
        types.iter().any(|name| name.eq_ignore_ascii_case(&self.dtype))
    }

    fn is_string(&self) -> bool {
        self.is(&["text", "character varying", "character", "varchar"])
    }

    fn is_numeric(&self) -> bool {
        self.is(&["numeric", "decimal"])
    }

    fn is_float(&self) -> bool {
        self.is(&["real", "float4", "float", "double precision", "float8", "double"])
    }

    fn is_integer(&self) -> bool {
        self.is(&["smallint", "integer", "bigint", "int2", "int4", "int8"])
            || self.is(&["smallserial", "serial", "bigserial", "serial2", "serial4", "serial8"])
    }

    fn string_size(&self) -> i64 {
        self.char_size.filter(|_| !self.is(&["text"])).unwrap_or(UNLIMITED_SIZE)
    }

    fn is_unlimited(&self) -> bool {
        self.is(&["text"]) || (self.is(&["character varying"]) && self.char_size.is_none())
    }

    /// Whether `wider` holds every text that this column does, and more.
    pub(super) fn widens_to(&self, wider: &Self) -> bool {
        let is_longer = wider.is_unlimited() || wider.string_size() > self.string_size();
        self.is_string() && wider.is_string() && !self.is_unlimited() && is_longer
    }

    pub(super) fn data_type(&self) -> String {
        if self.is_string() && !self.is_unlimited() {
            string_type(self.string_size())
        } else if self.is_numeric() {
            numeric_type(&self.dtype, self.numeric_precision, self.numeric_scale)
        } else {
            self.dtype.clone()
        }
    }
}

fn string_type(size: i64) -> String {
    format!("character varying({size})")
}

fn numeric_type(dtype: &str, precision: Option<i64>, scale: Option<i64>) -> String {
    precision
        .zip(scale)
        .map_or_else(|| dtype.to_owned(), |(precision, scale)| format!("{dtype}({precision},{scale})"))
}

fn translate_type(dtype: &str) -> &str {
    if dtype.eq_ignore_ascii_case("string") { "TEXT" } else { dtype }
}

impl Object for Column {
    fn type_name(&self) -> &'static str {
        "Column"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        Some(match name {
            "name" | "column" => self.name.as_str().into(),
            "quoted" => quoted(&self.name).into(),
            "dtype" => self.dtype.as_str().into(),
            "data_type" | "expanded_data_type" => self.data_type().into(),
            "char_size" => self.char_size.into(),
            "numeric_precision" => self.numeric_precision.into(),
            "numeric_scale" => self.numeric_scale.into(),
            _ => return class().attribute(name),
        })
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        Ok(Some(match name {
            "is_string" => self.is_string().into(),
            "is_numeric" => self.is_numeric().into(),
            "is_float" => self.is_float().into(),
            "is_integer" => self.is_integer().into(),
            "is_number" => (self.is_integer() || self.is_numeric() || self.is_float()).into(),
            "string_size" if self.is_string() => self.string_size().into(),
            "string_size" => bail!("the column `{}` has no string size: it is {}", self.name, self.dtype),
            "can_expand_to" => {
                let other: &Self = call.only("other_column")?.object("a column")?;
                (self.is_string() && other.is_string() && other.string_size() > self.string_size()).into()
            }
            "literal" => {
                format!("{}::{}", value::text_of(call.only("value")?.required()?)?, self.data_type()).into()
            }
            _ => return Ok(None),
        }))
    }

    fn method_names(&self) -> &'static [&'static str] {
        &[
            "can_expand_to",
            "is_float",
            "is_integer",
            "is_number",
            "is_numeric",
            "is_string",
            "literal",
            "string_size",
        ]
    }

    fn repr(&self) -> Result<String> {
        let fields = ["column", "dtype", "char_size", "numeric_precision", "numeric_scale"]
            .map(|field| Ok(format!("{field}={}", value::repr(&self.attribute(field).unwrap_or_default())?)));
        Ok(format!("PostgresColumn({})", fields.into_iter().collect::<Result<Vec<_>>>()?.join(", ")))
    }

    fn equals(&self, other: &Value) -> bool {
        value::downcast::<Self>(other) == Some(self)
    }
}

/// `api.Column`
pub(super) fn class() -> Members {
    const FUNCTIONS: &[(&str, value::Builtin)] = &[
        ("translate_type", |call| Ok(translate_type(call.only("dtype")?.text()?).into())),
        ("string_type", |call| {
            Ok(format!("character varying({})", value::text_of(call.only("size")?.required()?)?).into())
        }),
        ("numeric_type", |call| {
            let [dtype, precision, scale] = call.bind(["dtype", "precision", "scale"])?;
            Ok(numeric_type(dtype.text()?, precision.optional_integer()?, scale.optional_integer()?).into())
        }),
        ("create", |call| {
            let [name, dtype] = call.bind(["name", "label_or_dtype"])?;
            Ok(value::object(Column::new(name.text()?, translate_type(dtype.text()?))))
        }),
        ("from_description", |call| {
            let [name, full_type] = call.bind(["name", "raw_data_type"])?;
            Ok(value::object(Column::from_description(name.text()?, full_type.text()?)))
        }),
    ];
    Members::new("api.Column", FUNCTIONS).constructor(|call| {
        let [name, dtype, size, precision, scale] =
            call.bind(["column", "dtype", "char_size", "numeric_precision", "numeric_scale"])?;
        Ok(value::object(Column {
            char_size: size.optional_integer()?,
            numeric_precision: precision.optional_integer()?,
            numeric_scale: scale.optional_integer()?,
            ..Column::new(name.text()?, dtype.text()?)
        }))
    })
}
