//! The tables that queries return, with the interface of Python's agate library.

mod cells;
mod data_type;
mod mapped;
mod printing;

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use itertools::Itertools;
use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use self::cells::cell;
use self::data_type::DataType;
use self::mapped::{Mapped, Role};
use super::functions::log;
use crate::value::{self, Key, Object, position};
use crate::{Call, LogLevel, QueryResult};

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

    /// A table for each value of a column, in the order in which the values first appear.
    fn grouped(&self, positions: &[usize]) -> Value {
        let mut groups: IndexMap<Key, Vec<_>> = IndexMap::new();
        for row in &self.rows {
            groups.entry(Key(pick(row, positions).next().into())).or_default().push(row.clone());
        }
        let keys = groups.keys().map(|key| key.0.clone()).collect();
        let values = groups.into_values().map(|rows| self.with_rows(rows)).collect();
        value::object(Mapped { role: Role::Collection, keys, values })
    }

    fn renamed(&self, names: &Value) -> Value {
        let by_position = value::as_object(names).is_some_and(|names| !names.is_mapping());
        let renamed = self.names.iter().enumerate().map(|(index, old)| {
            value::item(names, &if by_position { index.into() } else { old.clone() })
                .unwrap_or_else(|| old.clone())
        });
        value::object(Self { names: renamed.collect(), rows: self.rows.clone(), ..Self::default() })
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
            "column_types" => {
                value::tuple((0..self.names.len()).map(|index| value::object(DataType(self.types(index).0))))
            }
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
            "group_by" => self.grouped(&self.positions(key.required()?)?),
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
            "group_by",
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
        Ok(self.structure())
    }
}
