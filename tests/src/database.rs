//! Scratch databases, read through a connection that shares no code with the product.

use std::env;
use std::sync::Mutex;

use chrono::{DateTime, NaiveDateTime, Timelike};
use futures::TryStreamExt;
use serde_json::Value;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow, PgSslMode};
use sqlx::{AssertSqlSafe, Column, Connection as _, Either, Row, TypeInfo};
use tidemark_sandbox::Sandbox;

use crate::block_on;

/// A server, and a superuser on it.
#[derive(Debug, Clone)]
pub struct Postgres {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
}

impl Postgres {
    pub fn from_env() -> Self {
        let required = |name| {
            env::var(name)
                .unwrap_or_else(|_| panic!("{name} is not set: run the tests through `with-postgres`"))
        };
        Self {
            host: required("PGHOST"),
            port: required("PGPORT").parse().unwrap(),
            user: required("PGUSER"),
            password: env::var("PGPASSWORD").unwrap_or_else(|_| "unused".to_owned()),
        }
    }

    pub fn of(sandbox: &Sandbox) -> Self {
        Self {
            host: tidemark_sandbox::HOST.to_owned(),
            port: sandbox.port(),
            user: tidemark_sandbox::USER.to_owned(),
            password: sandbox.password().to_owned(),
        }
    }

    /// A session of its own, in UTC.
    #[track_caller]
    pub fn connect(&self, database: &str) -> Connection {
        self.try_connect(database).unwrap()
    }

    pub fn try_connect(&self, database: &str) -> sqlx::Result<Connection> {
        let options = PgConnectOptions::new()
            .host(&self.host)
            .port(self.port)
            .username(&self.user)
            .password(&self.password)
            .ssl_mode(PgSslMode::Disable)
            .database(database);
        Ok(Connection(Mutex::new(block_on(PgConnection::connect_with(&options))?)))
    }
}

/// A database that is dropped with this value.
pub struct Database {
    pub server: Postgres,
    pub name: String,
}

impl Database {
    pub fn create(server: &Postgres) -> Self {
        Self::create_named(server, &format!("scratch_{:012x}", rand::random::<u64>() >> 16))
    }

    pub fn create_named(server: &Postgres, name: &str) -> Self {
        server.connect("postgres").sql(&format!("create database {name}"));
        Self { server: server.clone(), name: name.to_owned() }
    }

    #[track_caller]
    pub fn connect(&self) -> Connection {
        self.server.connect(&self.name)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A fault test may have stopped its server, and a second panic would hide the first.
        if let Ok(admin) = self.server.try_connect("postgres") {
            let _ = admin.try_rows(&format!("drop database {} with (force)", self.name));
        }
    }
}

/// One session. Integers, booleans and NULL come back as such, and all else as text.
pub struct Connection(Mutex<PgConnection>);

impl Connection {
    /// Runs one or more statements and returns the rows of the last.
    pub fn try_rows(&self, sql: &str) -> sqlx::Result<Vec<Vec<Value>>> {
        let mut connection = self.0.lock().unwrap();
        let results = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_many(&mut *connection);
        let (mut finished, mut current) = (Vec::new(), Vec::new());
        for result in block_on(results.try_collect::<Vec<_>>())? {
            match result {
                Either::Left(_) => finished = std::mem::take(&mut current),
                Either::Right(row) => current.push(cells(&row)),
            }
        }
        Ok(finished)
    }

    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<Vec<Value>> {
        match self.try_rows(sql) {
            Ok(rows) => rows,
            Err(error) => panic!("{error}\n{sql}"),
        }
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) {
        self.rows(sql);
    }

    /// The only cell of the only row.
    #[track_caller]
    pub fn value(&self, sql: &str) -> Value {
        let mut cells = self.rows(sql).concat();
        assert_eq!(cells.len(), 1, "expected one value, got {cells:?}\n{sql}");
        cells.remove(0)
    }

    /// `expected` is an array of rows, as in `json!([[1, "a", null]])`.
    #[track_caller]
    pub fn assert_rows(&self, sql: &str, expected: impl Into<Value>) {
        let (found, expected) = (Value::from(self.rows(sql)), expected.into());
        assert!(found == expected, "got      {found}\nexpected {expected}\n{sql}");
    }
}

fn cells(row: &PgRow) -> Vec<Value> {
    let cell = |column: &sqlx::postgres::PgColumn| {
        let text: Option<&str> = row.try_get_unchecked(column.ordinal()).unwrap();
        text.map_or(Value::Null, |text| typed(text, column.type_info().name()).unwrap_or_else(|| text.into()))
    };
    row.columns().iter().map(cell).collect()
}

/// The forms that `cases/README.md` promises, where they are not PostgreSQL's own text.
fn typed(text: &str, type_name: &str) -> Option<Value> {
    let moment = |time: NaiveDateTime| {
        time.format(if time.nanosecond() == 0 { "%F %T" } else { "%F %T%.6f" }).to_string()
    };
    Some(match type_name {
        "BOOL" => (text == "t").into(),
        "INT2" | "INT4" | "INT8" | "OID" => text.parse::<i64>().ok()?.into(),
        "FLOAT4" | "FLOAT8" => format!("{:?}", text.parse::<f64>().ok()?).into(),
        "TIMESTAMP" => moment(NaiveDateTime::parse_from_str(text, "%F %T%.f").ok()?).into(),
        "TIMESTAMPTZ" => {
            let time = DateTime::parse_from_str(text, "%F %T%.f%#z").ok()?;
            format!("{}{}", moment(time.naive_local()), time.offset()).into()
        }
        _ => return None,
    })
}
