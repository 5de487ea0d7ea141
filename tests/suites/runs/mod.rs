//! Run history, the queue, schedules, alerts and the API.

mod alerts;
mod api;
mod history;
mod pages;
mod queue;
mod schedules;

use tidemark_tests::{Connection, Scratch, Server, Value, json, wait_for};

/// `slow` waits while the gate is closed, `broken` fails while `raw.divisor` holds 0, and `after` needs `broken`.
fn shop() -> Scratch {
    let project = Scratch::new(&[
        ("models/orders.sql", "{{ log('reading orders', info=true) }} select generate_series(1, 3) as id"),
        ("models/slow.sql", "select id from {{ ref('orders') }}, raw.gate"),
        ("models/broken.sql", "select id / n as share from {{ ref('orders') }}, raw.divisor"),
        ("models/after.sql", "select * from {{ ref('broken') }}"),
        ("dbt_project.yml", "name: shop\nprofile: shop\nmodels: {+materialized: table}\n"),
    ]);
    project.sql("create schema raw; create table raw.gate as select 1 as open; create table raw.divisor as select 0 as n");
    project
}

/// The gate opens when the connection is dropped.
fn close_gate(project: &Scratch) -> Connection {
    let holder = project.database.connect();
    holder.sql("begin; lock table raw.gate");
    holder
}

#[track_caller]
pub fn start(server: &Server, command: &str) -> i64 {
    let answer = server.request("POST", "/api/v1/runs").json(&json!({"command": command})).send();
    answer.has_status(202).json()["id"].as_i64().unwrap()
}

#[track_caller]
pub fn ended(server: &Server, id: i64) -> Value {
    wait_for("the run to end", || {
        let answer = server.get(&format!("/api/v1/runs/{id}?wait=5"));
        (answer.status == 200).then(|| answer.json()).filter(|run| !run["finished_at"].is_null())
    })
}

#[track_caller]
fn post(server: &Server, path: &str) -> i64 {
    server.request("POST", path).json(&json!({})).send().has_status(202).json()["id"].as_i64().unwrap()
}
