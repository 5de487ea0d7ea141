//! The tables that queries return, with the interface of Python's agate library.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::cells::cell;
use super::functions::log;
use crate::value::{self, JsonStyle, Key, Number, Object, position};
use crate::{Argument, Call, LogLevel, QueryResult};

#[derive(Default)]
pub(super) struct Table {
    names: Arc<[Value]>,
    rows: Vec<Arc<[Value]>>,
    row_view: OnceLock<Value>,
    column_view: OnceLock<Value>,
}

impl Table {
    pub fn of(result: QueryResult) -> Self {
        let types: Vec<String> =
            result.columns.iter().map(|column| column.type_name.to_lowercase()).collect();
        let names = result.columns.iter().enumerate().map(|(index, column)| {
            match result.columns[..index].iter().filter(|earlier| earlier.name == column.name).count() {
                0 => column.name.as_str().into(),
                earlier => format!("{}_{}", column.name, earlier + 1).into(),
            }
        });
        let convert = |row: Vec<Option<String>>| {
            row.iter()
                .zip(&types)
                .map(|(text, kind)| text.as_ref().map(|text| cell(kind, text)).into())
                .collect()
        };
        Self {
            names: names.collect(),
            rows: result.rows.into_iter().map(convert).collect(),
            ..Self::default()
        }
    }

    fn with_rows(&self, rows: Vec<Arc<[Value]>>) -> Value {
        value::object(Self { names: self.names.clone(), rows, ..Self::default() })
    }

    fn row(&self, cells: &Arc<[Value]>) -> Value {
        value::object(Mapped { role: Role::Row, keys: self.names.clone(), values: cells.clone() })
    }

    fn cells(&self, index: usize) -> impl Iterator<Item = &Value> {
        self.rows.iter().filter_map(move |row| row.get(index))
    }

    /// agate's name for the column's type, and the SQL type that holds it.
    fn types(&self, index: usize) -> (&'static str, &'static str) {
        match self.cells(index).find(|cell| !cell.is_none()).map_or("int", value::type_name) {
            "int" => ("Integer", "integer"),
            "Decimal" | "float" => ("Number", "float8"),
            "bool" => ("Boolean", "boolean"),
            "date" => ("Date", "date"),
            "datetime" => ("DateTime", "timestamp without time zone"),
            _ => ("Text", "text"),
        }
    }

    pub fn sql_type(&self, index: usize) -> &'static str {
        self.types(index).1
    }

    fn column(&self, index: usize, name: &Value) -> Value {
        let role = Role::Column { name: name.clone(), index, data_type: self.types(index).0 };
        value::object(Mapped { role, keys: Arc::default(), values: self.cells(index).cloned().collect() })
    }

    /// The positions of one column or a list of them, each given by name or by position.
    fn positions(&self, key: &Value) -> Result<Vec<usize>> {
        let keys = if key.as_object().is_some() { value::items(key)? } else { vec![key.clone()] };
        let find = |key: &Value| {
            position(key, self.names.len())
                .or_else(|| self.names.iter().position(|name| value::equals(name, key)))
                .ok_or_else(|| {
                    let known = self.names.iter().filter_map(Value::as_str);
                    Diagnostic::new(format!("the table has no column `{key}`"))
                        .suggest(&key.to_string(), known)
                })
        };
        keys.iter().map(find).collect()
    }

    fn project(&self, positions: &[usize]) -> Value {
        let rows = self.rows.iter().map(|row| pick(row, positions).collect()).collect();
        value::object(Self { names: pick(&self.names, positions).collect(), rows, ..Self::default() })
    }

    fn renamed(&self, names: &Value) -> Value {
        let by_position = value::as_object(names).is_some_and(|names| !names.is_mapping());
        let renamed = self.names.iter().enumerate().map(|(index, old)| {
            value::item(names, &if by_position { index.into() } else { old.clone() })
                .unwrap_or_else(|| old.clone())
        });
        value::object(Self { names: renamed.collect(), rows: self.rows.clone(), ..Self::default() })
    }

    fn texts(&self, limit: usize) -> Result<Vec<Vec<String>>> {
        let text = |cell: &Value| if cell.is_none() { Ok(String::new()) } else { value::to_text(cell) };
        [&self.names]
            .into_iter()
            .chain(self.rows.iter().take(limit))
            .map(|row| row.iter().map(text).collect())
            .collect()
    }

    fn printed(&self, call: &Call) -> Result<String> {
        let limit = |argument: Argument, default| {
            Ok::<_, Diagnostic>(match argument.get() {
                Some(_) => argument.optional_integer()?.unwrap_or(usize::MAX),
                None => default,
            })
        };
        let [rows, columns, _, width] = call.pick(["max_rows", "max_columns", "output", "max_column_width"]);
        let (max_rows, max_columns, max_width) = (limit(rows, 20)?, limit(columns, 6)?, limit(width, 20)?);
        let mut lines = self.texts(max_rows)?;
        lines.extend((self.rows.len() > max_rows).then(|| vec!["...".to_owned(); self.names.len()]));
        for line in &mut lines {
            if line.len() > max_columns {
                line.splice(max_columns.., ["...".to_owned()]);
            }
            for text in line.iter_mut().filter(|text| text.chars().count() > max_width) {
                *text = text.chars().take(max_width.saturating_sub(3)).chain("...".chars()).collect();
            }
        }
        let width = |index: usize| {
            lines.iter().filter_map(|line| line.get(index)).map(|text| text.chars().count()).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        lines.insert(1, widths.iter().map(|width| "-".repeat(*width)).collect());
        let on_left: Vec<bool> = (0..widths.len()).map(|index| self.types(index).0 == "Text").collect();
        let padded = |(text, width, on_left): (&String, &usize, &bool)| {
            let gap = " ".repeat(width - text.chars().count());
            if *on_left { format!("{text}{gap}") } else { format!("{gap}{text}") }
        };
        Ok(lines
            .iter()
            .map(|line| format!("| {} |", itertools::izip!(line, &widths, &on_left).map(padded).join(" | ")))
            .join("\n"))
    }

    fn csv(&self) -> Result<String> {
        let field = |text: &String| {
            if text.contains([',', '"', '\n', '\r']) { super::relation::quoted(text) } else { text.clone() }
        };
        Ok(self.texts(usize::MAX)?.iter().map(|line| line.iter().map(field).join(",")).join("\n"))
    }

    fn json(&self) -> Result<String> {
        let plain = |cell: &Value| {
            if cell.as_object().is_some() && Number::of(cell).is_none() {
                cell.to_string().into()
            } else {
                cell.clone()
            }
        };
        let rows =
            self.rows.iter().map(|row| value::dict(self.names.iter().cloned().zip(row.iter().map(plain))));
        value::dump_json(&value::list(rows), JsonStyle::default())
    }
}

fn pick<'a>(cells: &'a [Value], positions: &'a [usize]) -> impl Iterator<Item = Value> + 'a {
    positions.iter().filter_map(|index| cells.get(*index).cloned())
}

/// Orders as agate does, with nulls last.
fn sort_key(cells: impl IntoIterator<Item = Value>) -> Value {
    value::tuple(cells.into_iter().map(|cell| value::tuple([cell.is_none().into(), cell])))
}

impl Object for Table {
    fn type_name(&self) -> &'static str {
        "agate.Table"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let view = |keys, values| value::object(Mapped { role: Role::Collection, keys, values });
        let columns =
            || self.names.iter().enumerate().map(|(index, name)| self.column(index, name)).collect();
        Some(match name {
            "rows" => self
                .row_view
                .get_or_init(|| view(Arc::default(), self.rows.iter().map(|row| self.row(row)).collect()))
                .clone(),
            "columns" => self.column_view.get_or_init(|| view(self.names.clone(), columns())).clone(),
            "column_names" => value::tuple(self.names.iter().cloned()),
            "column_types" => value::tuple((0..self.names.len()).map(|index| self.types(index).0)),
            "row_names" => value::none(),
            _ => return None,
        })
    }

    fn item(&self, key: &Value) -> Option<Value> {
        Some(self.row(&self.rows[position(key, self.rows.len())?]))
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.rows.iter().map(|row| self.row(row)).collect())
    }

    fn length(&self) -> Option<usize> {
        Some(self.rows.len())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let [key, reverse] = call.pick(["key", "reverse"]);
        let all = 0..self.names.len();
        let print = |text: String| log(call, LogLevel::Print, &text.into()).map(|_| value::none());
        Ok(Some(match name {
            "select" => self.project(&self.positions(key.required()?)?),
            "exclude" => {
                let dropped = self.positions(key.required()?)?;
                self.project(&all.filter(|index| !dropped.contains(index)).collect_vec())
            }
            "limit" => self.with_rows(self.rows.iter().take(key.integer()?).cloned().collect()),
            "order_by" => {
                let positions = self.positions(key.required()?)?;
                self.with_rows(value::sort_by_key(self.rows.clone(), reverse.flag(), |row| {
                    Ok(sort_key(pick(row, &positions)))
                })?)
            }
            "distinct" => {
                let positions = key.given().map_or_else(|| Ok(all.collect()), |key| self.positions(key))?;
                self.with_rows(
                    self.rows
                        .iter()
                        .unique_by(|row| Key(value::tuple(pick(row, &positions))))
                        .cloned()
                        .collect(),
                )
            }
            "rename" => self.renamed(&call.pick(["column_names"])[0].or(())),
            "print_table" => print(self.printed(call)?)?,
            "print_csv" => print(self.csv()?)?,
            "print_json" => print(self.json()?)?,
            _ => return Ok(None),
        }))
    }

    fn method_names(&self) -> &'static [&'static str] {
        &[
            "distinct",
            "exclude",
            "limit",
            "order_by",
            "print_csv",
            "print_json",
            "print_table",
            "rename",
            "select",
        ]
    }

    fn text(&self) -> Result<String> {
        let columns = self
            .names
            .iter()
            .enumerate()
            .map(|(index, name)| format!("| {name} | {} |\n", self.types(index).0));
        Ok(format!("| column | data_type |\n| ------ | --------- |\n{}", columns.format("")))
    }
}

enum Role {
    Row,
    Column {
        name: Value,
        index: usize,
        data_type: &'static str,
    },
    /// A table's `rows` or `columns`.
    Collection,
}

/// A sequence whose items may also have names.
struct Mapped {
    role: Role,
    keys: Arc<[Value]>,
    values: Arc<[Value]>,
}

impl Object for Mapped {
    fn type_name(&self) -> &'static str {
        match self.role {
            Role::Row => "agate.Row",
            Role::Column { .. } => "agate.Column",
            Role::Collection => "agate.MappedSequence",
        }
    }

    fn attribute(&self, attribute: &str) -> Option<Value> {
        match (&self.role, attribute) {
            (Role::Column { name, .. }, "name") => Some(name.clone()),
            (Role::Column { index, .. }, "index") => Some((*index).into()),
            (Role::Column { data_type, .. }, "data_type") => Some((*data_type).into()),
            _ => None,
        }
    }

    fn item(&self, key: &Value) -> Option<Value> {
        let index = position(key, self.values.len())
            .or_else(|| self.keys.iter().position(|known| value::equals(known, key)));
        self.values.get(index?).cloned()
    }

    fn items(&self) -> Option<Vec<Value>> {
        Some(self.values.to_vec())
    }

    fn length(&self) -> Option<usize> {
        Some(self.values.len())
    }

    fn method(&self, name: &str, call: &Call) -> Result<Option<Value>> {
        let values = self.values.iter().cloned();
        let sorted = |values: Vec<Value>| {
            value::sort_by_key(values, false, |cell| Ok(sort_key([cell.clone()]))).map(value::list)
        };
        Ok(Some(match name {
            "values" => value::tuple(values),
            "keys" => value::tuple(self.keys.iter().cloned()),
            "items" => value::tuple(
                self.keys.iter().cloned().zip(values).map(|(key, cell)| value::tuple([key, cell])),
            ),
            "dict" => value::dict(self.keys.iter().cloned().zip(values)),
            "get" => {
                let [key, default] = call.bind(["key", "default"])?;
                self.item(key.required()?).unwrap_or_else(|| default.or(()))
            }
            "values_distinct" => value::tuple(values.unique_by(|cell| Key(cell.clone()))),
            "values_without_nulls" => value::tuple(values.filter(|cell| !cell.is_none())),
            "values_sorted" => sorted(values.collect())?,
            "values_without_nulls_sorted" => sorted(values.filter(|cell| !cell.is_none()).collect())?,
            "index" | "count" => return value::call_method(&value::tuple(values), name, call),
            _ => return Ok(None),
        }))
    }

    fn method_names(&self) -> &'static [&'static str] {
        &["dict", "get", "items", "keys", "values"]
    }

    fn repr(&self) -> Result<String> {
        const SHOWN: usize = 5;
        let shown = self.values.iter().take(SHOWN).map(value::repr).collect::<Result<Vec<_>>>()?.join(", ");
        Ok(format!(
            "<{}: ({shown}{})>",
            self.type_name(),
            if self.values.len() > SHOWN { ", ..." } else { "" }
        ))
    }

    fn equals(&self, other: &Value) -> bool {
        value::items(other).is_ok_and(|theirs| {
            value::equals(&value::tuple(self.values.iter().cloned()), &value::tuple(theirs))
        })
    }
}
