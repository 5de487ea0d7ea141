//! A seed load, a snapshot, a rebuild, a merge and a repair, each struck half way and just before its commit.

use std::fmt::Write as _;

use nix::sys::signal::Signal;
use tidemark_sandbox::{Sandbox, Shutdown};
use tidemark_tests::{Database, Postgres, Process, Scratch, Value, json, wait_until};

use super::relay::Relay;

const WRITES: [&str; 5] = ["seed", "snapshot", "run -s rebuilt", "run -s merged", "repair -s repaired"];

/// `raw.gate(point)` waits while the test holds that point. Reading row 500 passes the point `reading`,
/// and a hook or trigger passes `written`.
const RAW: &str = "
    create schema raw;
    create function raw.gate(point text) returns boolean language sql
        as $$ select pg_advisory_xact_lock_shared(hashtext(point)) is not null $$;
    create function raw.written() returns trigger language plpgsql
        as $$ begin perform raw.gate('written'); return null; end $$;
    create domain raw.gated as integer check (value <> 500 or raw.gate('reading'));
    create table raw.stored as select id, 1 as amount from generate_series(1, 1000) id;
    create view raw.orders as select * from raw.stored where id <> 500 or raw.gate('reading')";

const PROJECT: &str = "
name: shop
profile: shop
seeds: {+post-hook: &gate select raw.gate('written'), +column_types: {id: raw.gated}}
snapshots: {+post-hook: *gate}
models: {+post-hook: *gate}
";

const FILES: [(&str, &str); 6] = [
    ("dbt_project.yml", PROJECT),
    ("models/rebuilt.sql", "{{ config(materialized='table') }} select * from raw.orders"),
    ("models/on_top.sql", "select * from {{ ref('rebuilt') }}"),
    (
        "models/merged.sql",
        "{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }} select * from raw.orders",
    ),
    (
        "models/repaired.sql",
        "{{ config(materialized='incremental', unique_key='id') }} select * from raw.orders
         {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}",
    ),
    (
        "snapshots/kept.sql",
        "{% snapshot kept %} {{ config(unique_key='id', strategy='check', check_cols='all') }}
         select * from raw.orders {% endsnapshot %}",
    ),
];

const SUMS: &str = "
    select (select sum(amount) from dev.prices), (select sum(amount) from dev.kept where dbt_valid_to is null),
           (select sum(amount) from dev.on_top), (select sum(amount) from dev.merged),
           (select sum(amount) from dev.repaired), (select count(*) from dev.kept)";

/// Temporary ones too, and the store's.
const RELATIONS: &str = "
    select string_agg(oid::regclass::text, ' ' order by oid::regclass::text) from pg_class
    where relkind in ('r', 'v', 'm', 'p', 'i') and relnamespace not in (
        select oid from pg_namespace where nspname in ('pg_catalog', 'pg_toast', 'information_schema'))";

const BUSY: &str = "select count(*) from pg_stat_activity
                    where datname = current_database() and application_name = 'tidemark'";

fn write_prices(project: &Scratch, amount: u32) {
    let mut csv = "id,amount\n".to_owned();
    (1..=1000).for_each(|id| writeln!(csv, "{id},{amount}").unwrap());
    project.write("seeds/prices.csv", csv);
}

/// Built with every amount at 1, and with inputs that now say 2.
fn outdated_project(server: &Postgres) -> Scratch {
    let project = Scratch::in_database(Database::create(server), &FILES);
    project.sql(RAW);
    write_prices(&project, 1);
    project.run("build");
    project.sql(
        "create trigger gate after insert or update on dev.repaired execute function raw.written();
         update raw.stored set amount = 2",
    );
    write_prices(&project, 2);
    project
}

/// `strike` is given the five commands while each waits at the point, and must make them end.
fn survives(mut project: Scratch, mut strike: impl FnMut(&mut Scratch, &mut [Process; 5])) -> Scratch {
    let state =
        |project: &Scratch| -> Vec<Vec<Value>> { [SUMS, RELATIONS].map(|sql| project.rows(sql)).concat() };
    let before = state(&project);
    for point in ["reading", "written"] {
        let holder = project.database.connect();
        holder.sql(&format!("select pg_advisory_lock(hashtext('{point}'))"));
        let mut commands = WRITES.map(|command| project.spawn(command));
        project.wait_for_blocked(5);
        strike(&mut project, &mut commands);
        // With the point still held, so the queries must have been stopped rather than left to finish.
        wait_until("the commands' sessions to end", || project.value(BUSY) == 0);
        assert_eq!(state(&project), before, "struck at the point `{point}`");
    }
    for mut command in WRITES.map(|command| project.spawn(command)) {
        command.wait().succeeds();
    }
    project.assert_rows(SUMS, json!([[2000, 2000, 2000, 2000, 2000, 2000]]));
    project
}

fn each_fails(commands: &mut [Process; 5], cause: &str) {
    for command in commands {
        let output = command.wait().says(cause).never_says("panic");
        std::assert_matches!(output.code, Some(1 | 2), "{output}");
    }
}

#[test]
fn a_kill_leaves_the_old_state() {
    survives(outdated_project(&Postgres::from_env()), |_, commands| {
        for command in commands {
            command.signal(Signal::SIGKILL);
            command.wait();
        }
    });
}

#[test]
fn ctrl_c_cancels_the_queries_and_leaves_the_old_state() {
    let project = survives(outdated_project(&Postgres::from_env()), |_, commands| {
        for command in &*commands {
            command.signal(Signal::SIGINT);
        }
        each_fails(commands, "cancelled");
    });
    assert_eq!(project.value("select count(*) from tidemark.runs where state = 'cancelled'"), 10);
}

#[test]
fn a_cut_connection_leaves_the_old_state() {
    let server = Postgres::from_env();
    let (project, relay) = (outdated_project(&server), Relay::to(&server));
    project.write_profile(&relay.login);
    let project = survives(project, |_, commands| {
        relay.cut();
        each_fails(commands, "lost the connection");
    });
    assert_eq!(project.value("select count(*) from tidemark.runs where state = 'failed'"), 10);
}

#[test]
fn a_run_whose_first_record_is_cut_off_is_recorded_once() {
    let server = Postgres::from_env();
    let (project, relay) = (outdated_project(&server), Relay::to(&server));
    project.write_profile(&relay.login);
    let holder = project.database.connect();
    holder.sql("begin; lock tidemark.runs in share mode; select pg_advisory_xact_lock(hashtext('reading'))");
    let mut command = project.spawn("run -s rebuilt");
    project.wait_for_blocked(2);
    relay.cut();
    holder.sql("commit");
    command.wait().says("lost the connection");
    project.assert_rows("select state from tidemark.runs order by id", json!([["succeeded"], ["failed"]]));
}

#[test]
fn a_crash_of_postgresql_leaves_the_old_state_and_the_server_carries_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut sandbox = Sandbox::start(folder.path()).unwrap();
    let project = survives(outdated_project(&Postgres::of(&sandbox)), |project, commands| {
        sandbox.restart(Shutdown::Crash).unwrap();
        each_fails(commands, "connection");
        project.reconnect();
    });

    let server = project.serve();
    sandbox.stop(Shutdown::Crash);
    server.get("/healthz").has_status(503);
    server.get("/api/v1/runs").has_status(503);
    server.get("/nodes/model.shop.merged").says("merged");
    sandbox.restart(Shutdown::Crash).unwrap();
    server.get("/healthz").has_status(200);
    assert_eq!(crate::runs::ended(&server, crate::runs::start(&server, "build"))["state"], "succeeded");
}
