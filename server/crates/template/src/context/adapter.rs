//! `adapter`: dispatch, queries and the catalog.

use minijinja::Value;
use tidemark_diagnostic::{Diagnostic, Result};

use super::agate::Table;
use super::column::{self, Column};
use super::functions::md5_hex;
use super::relation::{self, Relation, quoted};
use crate::value::{self, Builtin, Members, Number, Object};
use crate::{Args, Call, QueryResult};

pub(super) struct Adapter;

const METHODS: &[(&str, Builtin)] = &[
    ("dispatch", dispatch),
    ("type", |_| Ok("postgres".into())),
    ("date_function", |_| Ok("now()".into())),
    ("quote", |call| Ok(quoted(&value::text_of(call.only("identifier")?.required()?)?).into())),
    ("quote_as_configured", |call| {
        let [name, part] = call.bind(["identifier", "quote_key"])?;
        quote_if(name.text()?, call.renderer().scope().quoting.get(part.text()?) == Some(true))
    }),
    ("quote_seed_column", |call| {
        let [name, setting] = call.bind(["column", "quote_config"])?;
        quote_if(name.text()?, setting.given().is_none_or(Value::is_true))
    }),
    ("verify_database", |_| Ok("".into())),
    ("build_catalog_relation", |_| Ok(value::none())),
    // Nothing is cached, so there is nothing to tell.
    ("cache_added", |_| Ok("".into())),
    ("cache_dropped", |_| Ok("".into())),
    ("cache_renamed", |_| Ok("".into())),
    ("get_pseudocolumns_for_relation", |_| Ok(empty_list())),
    ("commit", |call| {
        unless_parsing(call, value::none, || call.renderer().database()?.commit().map(Value::from))
    }),
    ("execute", execute),
    ("add_query", add_query),
    ("get_column_schema_from_query", |call| unless_parsing(call, empty_list, || query_columns(call))),
    ("get_relation", |call| unless_parsing(call, value::none, || get_relation(call))),
    ("get_columns_in_relation", |call| by_macro(call, "get_columns_in_relation", ["relation"], empty_list)),
    ("get_missing_columns", |call| unless_parsing(call, empty_list, || missing_columns(call))),
    ("expand_target_column_types", |call| unless_parsing(call, value::none, || expand_column_types(call))),
    ("list_schemas", |call| unless_parsing(call, empty_list, || list_schemas(call))),
    ("check_schema_exists", |call| unless_parsing(call, || false.into(), || schema_exists(call))),
    ("list_relations_without_caching", |call| unless_parsing(call, empty_list, || list_relations(call))),
    ("create_schema", |call| committed(call, "create_schema")),
    ("drop_schema", |call| committed(call, "drop_schema")),
    ("drop_relation", |call| change(call, "drop_relation", ["relation"])),
    ("truncate_relation", |call| change(call, "truncate_relation", ["relation"])),
    ("rename_relation", |call| change(call, "rename_relation", ["from_relation", "to_relation"])),
    ("get_incremental_strategy_macro", strategy_macro),
    ("standardize_grants_dict", |call| {
        by_macro(call, "_grantees_by_privilege", ["grants_table"], value::none)
    }),
    ("render_raw_columns_constraints", |call| {
        by_macro(call, "_column_definitions", ["raw_columns"], empty_list)
    }),
    ("render_raw_model_constraints", |call| {
        by_macro(call, "_table_constraints", ["raw_constraints"], empty_list)
    }),
    ("convert_type", |call| {
        let [table, index] = call.bind(["agate_table", "col_idx"])?;
        Ok(table.object::<Table>("a query's table")?.sql_type(index.integer()?).into())
    }),
    ("get_hard_deletes_behavior", |call| by_macro(call, "_hard_deletes", ["config"], value::none)),
    ("parse_index", parse_index),
];

impl Object for Adapter {
    fn type_name(&self) -> &'static str {
        "the adapter"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        match name {
            "Relation" => Some(value::object(relation::class())),
            "Column" => Some(value::object(column::class())),
            "behavior" => {
                Some(value::object(Members::new("behavior", &[]).constants(|_| Some(value::object(FlagOff)))))
            }
            _ => value::builtin(METHODS, name),
        }
    }
}

/// One of `adapter.behavior`'s flags, which all keep their defaults.
struct FlagOff;

impl Object for FlagOff {
    fn type_name(&self) -> &'static str {
        "behavior flag"
    }

    fn attribute(&self, _: &str) -> Option<Value> {
        Some(false.into())
    }

    fn is_true(&self) -> bool {
        false
    }
}

/// What a statement reported.
pub(super) struct Response {
    pub message: Value,
    pub code: Value,
    pub rows_affected: Value,
}

impl Response {
    fn of(sql: &str, result: &QueryResult) -> Value {
        let verb =
            after_comments(sql).split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let code = if result.columns.is_empty() { verb.to_uppercase() } else { "SELECT".to_owned() };
        let rows = result.rows_affected.max(result.rows.len() as u64);
        value::object(Self {
            message: format!("{code} {}{rows}", if code == "INSERT" { "0 " } else { "" }).into(),
            code: code.into(),
            rows_affected: rows.into(),
        })
    }
}

fn after_comments(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start();
        let comment = |(start, end)| Some(sql.strip_prefix(start)?.split_once(end)?.1);
        match [("--", "\n"), ("/*", "*/")].into_iter().find_map(comment) {
            Some(rest) => sql = rest,
            None => return sql,
        }
    }
}

impl Object for Response {
    fn type_name(&self) -> &'static str {
        "AdapterResponse"
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        match name {
            "_message" | "message" | "statusmessage" => Some(self.message.clone()),
            "code" => Some(self.code.clone()),
            "rows_affected" | "rowcount" => Some(self.rows_affected.clone()),
            "query_id" => Some(value::none()),
            _ => None,
        }
    }

    fn method(&self, name: &str, _: &Call) -> Result<Option<Value>> {
        let fields = ["_message", "code", "rows_affected"];
        Ok((name == "to_dict").then(|| value::dict(fields.map(|field| (field, self.attribute(field))))))
    }

    fn text(&self) -> Result<String> {
        value::to_text(&self.message)
    }
}

fn empty_list() -> Value {
    value::list(Vec::<Value>::new())
}

#[expect(clippy::unnecessary_wraps, reason = "it ends the functions of a table")]
fn quote_if(name: &str, quote: bool) -> Result<Value> {
    Ok(if quote { quoted(name).into() } else { name.into() })
}

fn unless_parsing(
    call: &Call,
    stand_in: fn() -> Value,
    work: impl FnOnce() -> Result<Value>,
) -> Result<Value> {
    if call.renderer().is_parsing() { Ok(stand_in()) } else { work() }
}

fn dispatch(call: &Call) -> Result<Value> {
    let [name, namespace, packages] = call.bind(["macro_name", "macro_namespace", "packages"])?;
    let name = name.text()?;
    if packages.given().is_some() || name.contains('.') {
        return Err(Diagnostic::new(format!("`{name}` is not dispatched this way"))
            .hint("write adapter.dispatch('macro_name', macro_namespace='package_name')"));
    }
    let (renderer, namespace) = (call.renderer(), namespace.optional_text()?);
    let from = |package: &str| renderer.library().dispatch(package, name, namespace);
    let found = from(&renderer.scope().package).or_else(|error| {
        renderer.called_while_parsing().iter().find_map(|called| from(called.package()).ok()).ok_or(error)
    })?;
    Ok(value::object(found.clone()))
}

/// Calls a built-in macro, or the root project's macro of the same name.
fn run_macro(call: &Call, name: &str, args: impl IntoIterator<Item = Value>) -> Result<Value> {
    let library = call.renderer().library();
    let Some(found) = library.find(library.root(), name) else { bail!("there is no macro `{name}`") };
    found.call(&call.with_args(Args::new(args)))
}

fn by_macro<const N: usize>(
    call: &Call,
    name: &str,
    parameters: [&'static str; N],
    stand_in: fn() -> Value,
) -> Result<Value> {
    unless_parsing(call, stand_in, || {
        let args = call.bind(parameters)?.map(|argument| argument.required().cloned());
        run_macro(call, name, args.into_iter().collect::<Result<Vec<_>>>()?)
    })
}

fn change<const N: usize>(call: &Call, name: &str, parameters: [&'static str; N]) -> Result<Value> {
    by_macro(call, name, parameters, value::none).map(|_| value::none())
}

fn committed(call: &Call, name: &str) -> Result<Value> {
    change(call, name, ["relation"])?;
    unless_parsing(call, value::none, || call.renderer().database()?.commit().map(Value::from))
}

fn query(call: &Call, sql: &str, begin: bool) -> Result<QueryResult> {
    if call.renderer().is_parsing() || sql.trim().is_empty() {
        return Ok(QueryResult::default());
    }
    let database = call.renderer().database()?;
    if begin {
        database.begin()?;
    }
    database.query(sql)
}

fn execute(call: &Call) -> Result<Value> {
    let [sql, begin, fetch, limit] = call.bind(["sql", "auto_begin", "fetch", "limit"])?;
    let mut result = query(call, sql.text()?, begin.flag())?;
    let response = Response::of(sql.text()?, &result);
    result.rows.truncate(limit.optional_integer()?.unwrap_or(usize::MAX));
    let table = if fetch.flag() { Table::of(result) } else { Table::default() };
    Ok(value::tuple([response, value::object(table)]))
}

fn add_query(call: &Call) -> Result<Value> {
    let [sql, begin, bindings, _] = call.bind(["sql", "auto_begin", "bindings", "abridge_sql_log"])?;
    let sql = match bindings.given() {
        Some(_) => {
            let literals = bindings.items()?.iter().map(literal).collect::<Result<Vec<_>>>()?;
            value::printf(sql.text()?, &value::tuple(literals))?
        }
        None => sql.text()?.to_owned(),
    };
    let result = query(call, &sql, begin.or(true).is_true())?;
    Ok(value::tuple([value::none(), Response::of(&sql, &result)]))
}

/// A SQL literal that means the same whatever `standard_conforming_strings` is.
pub(super) fn literal(value: &Value) -> Result<String> {
    let text = value::text_of(value)?;
    Ok(match Number::of(value) {
        _ if value.is_none() || value.is_undefined() => "null".to_owned(),
        Some(number) if number.to_float().is_finite() => format!("({text})"),
        _ => format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''")),
    })
}

/// The name that dbt's driver has for a type, which macros compare against.
fn driver_type(name: &str) -> &str {
    match name {
        "INT2" | "INT4" => "INTEGER",
        "INT8" => "LONGINTEGER",
        "FLOAT4" | "FLOAT8" => "FLOAT",
        "NUMERIC" => "DECIMAL",
        "VARCHAR" | "BPCHAR" | "CHAR" | "NAME" => "TEXT",
        "BOOL" => "BOOLEAN",
        "TIMESTAMP" => "DATETIME",
        "TIMESTAMPTZ" => "DATETIMETZ",
        "BYTEA" => "BINARY",
        other => other,
    }
}

fn query_columns(call: &Call) -> Result<Value> {
    let result = query(call, call.only("sql")?.text()?, false)?;
    Ok(value::list(result.columns.into_iter().map(|column| {
        let name = column.type_name.to_uppercase();
        let dtype = match name.strip_prefix('_') {
            Some(element) => format!("{}ARRAY", driver_type(element).replace("TEXT", "STRING")),
            None => driver_type(&name).to_owned(),
        };
        value::object(Column::new(column.name, dtype))
    })))
}

/// The tables and views of a schema, or the one named.
fn find_relations(call: &Call, within: &Relation) -> Result<Vec<Value>> {
    let [schema, name] = within.catalog_names();
    let name = name.map(|name| literal(&name.into())).transpose()?;
    let sql = format!(
        "select current_database(), n.nspname, c.relname, \
           case c.relkind when 'v' then 'view' when 'm' then 'materialized_view' else 'table' end \
         from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace \
         where c.relkind in ('r', 'p', 'v', 'm') and n.nspname = {} and c.relname = {} order by c.relname",
        literal(&schema.into())?,
        name.as_deref().unwrap_or("c.relname"),
    );
    let rows = query(call, &sql, false)?.rows.into_iter().filter_map(|row| <[_; 4]>::try_from(row).ok());
    Ok(rows
        .map(|[database, schema, identifier, kind]| Relation {
            database,
            schema,
            identifier,
            kind,
            ..Relation::default()
        })
        .map(value::object)
        .collect())
}

fn get_relation(call: &Call) -> Result<Value> {
    let [_, schema, identifier] = call.bind(["database", "schema", "identifier"])?;
    let Some(identifier) = identifier.optional_text()? else { return Ok(value::none()) };
    let name = Relation::new(None, schema.optional_text()?, Some(identifier));
    Ok(find_relations(call, &Relation { quote: call.renderer().scope().quoting, ..name })?.pop().into())
}

fn list_relations(call: &Call) -> Result<Value> {
    let schema: &Relation = call.only("schema_relation")?.object("a relation")?;
    find_relations(call, &Relation { identifier: None, ..schema.clone() }).map(value::list)
}

fn list_schemas(call: &Call) -> Result<Value> {
    let rows = value::items(&run_macro(call, "list_schemas", [call.pick(["database"])[0].or(())])?)?;
    Ok(value::list(rows.iter().map(|row| value::item(row, &0.into()))))
}

fn schema_exists(call: &Call) -> Result<Value> {
    let [_, schema] = call.bind(["database", "schema"])?;
    let sql =
        format!("select 1 from pg_catalog.pg_namespace where nspname = {}", literal(schema.required()?)?);
    Ok((!query(call, &sql, false)?.rows.is_empty()).into())
}

/// The columns of `from_relation` and of `to_relation`.
fn both_columns(call: &Call) -> Result<[Vec<Column>; 2]> {
    let [from, to] = call.bind(["from_relation", "to_relation"])?.map(|relation| -> Result<Vec<Column>> {
        let columns =
            value::items(&run_macro(call, "get_columns_in_relation", [relation.required()?.clone()])?)?;
        Ok(columns.iter().filter_map(value::downcast).cloned().collect())
    });
    Ok([from?, to?])
}

fn missing_columns(call: &Call) -> Result<Value> {
    let [from, to] = both_columns(call)?;
    Ok(value::list(
        from.into_iter().filter(|column| to.iter().all(|other| other.name != column.name)).map(value::object),
    ))
}

fn expand_column_types(call: &Call) -> Result<Value> {
    let [from, to] = both_columns(call)?;
    let [_, target] = call.pick(["from_relation", "to_relation"]);
    for wide in
        from.iter().filter(|wide| to.iter().any(|narrow| narrow.name == wide.name && narrow.widens_to(wide)))
    {
        run_macro(
            call,
            "alter_column_type",
            [target.or(()), wide.name.as_str().into(), wide.data_type().into()],
        )?;
    }
    Ok(value::none())
}

fn strategy_macro(call: &Call) -> Result<Value> {
    let [_, strategy] = call.bind(["model_context", "strategy"])?;
    let name = format!("get_incremental_{}_sql", strategy.text()?.replace('+', "_"));
    call.renderer().lookup(&name).ok_or_else(|| {
        Diagnostic::new(format!("there is no incremental strategy `{}`", strategy.or("")))
            .hint(format!("define the macro `{name}`"))
    })
}

/// An entry of the `indexes` config. Its `render` gives a name that no earlier index has.
fn parse_index(call: &Call) -> Result<Value> {
    let Some(index) = call.only("raw_index")?.given() else { return Ok(value::none()) };
    let Some(columns) = value::attribute(index, "columns") else {
        bail!("an index needs a list of `columns`")
    };
    let definition = value::repr(index)?;
    let render = value::function("render", move |call| {
        Ok(md5_hex(&format!("{definition} {} {}", call.only("relation")?.required()?, chrono::Utc::now()))
            .into())
    });
    let [unique, kind] = ["unique", "type"].map(|key| value::attribute(index, key).into());
    Ok(value::dict([("columns", columns), ("unique", unique), ("type", kind), ("render", render)]))
}
