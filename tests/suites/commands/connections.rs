//! The keys of a profile, and a database that cannot be used.

use std::net::TcpListener;

use tidemark_tests::{Postgres, Scratch, json};

const MODEL: (&str, &str) = (
    "models/who.sql",
    "{{ config(materialized='table') }}
     select current_user::text as role, current_setting('search_path') as path,
            current_setting('application_name') as program, current_query() like '%by ' || 'who%' as is_labelled",
);

fn add_to_profile(project: &Scratch, keys: &str) {
    project.write(
        "profiles.yml",
        project.read("profiles.yml").replace("schema: dev", &format!("schema: dev\n      {keys}")),
    );
}

#[test]
fn a_session_takes_the_profiles_settings_and_the_query_comment() {
    let project = Scratch::new(&[MODEL]);
    project.write("dbt_project.yml", "name: shop\nprofile: shop\nquery-comment: \"*/ by {{ node.name }}\"\n");
    project.sql("create schema dev authorization pg_monitor");
    add_to_profile(
        &project,
        "role: pg_monitor\n      search_path: raw, public\n      application_name: nightly",
    );
    project.run("run");
    project.assert_rows("table dev.who", json!([["pg_monitor", "raw, public", "nightly", true]]));
    project.run("debug").says("role: pg_monitor").says("all checks passed");
}

#[test]
fn an_unreachable_database_is_one_error_and_only_for_commands_that_need_it() {
    let project = Scratch::new(&[MODEL]);
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    project.write_profile(&Postgres { host: "127.0.0.1".into(), port: closed, ..Postgres::from_env() });
    project
        .try_run("build")
        .exits(2)
        .says(&format!("cannot connect to PostgreSQL at 127.0.0.1:{closed}"))
        .says("profiles.yml");
    project.try_run("debug").exits(1).says("cannot connect");
    for command in ["parse", "ls", "compile"] {
        project.run(command);
    }
}

#[test]
fn a_silent_server_times_out() {
    let project = Scratch::new(&[MODEL]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    project.write_profile(&Postgres {
        host: "127.0.0.1".into(),
        port: silent.local_addr().unwrap().port(),
        ..Postgres::from_env()
    });
    add_to_profile(&project, "connect_timeout: 1\n      retries: 0");
    project.try_run("run").exits(2).says("no answer within 1 s");
}
