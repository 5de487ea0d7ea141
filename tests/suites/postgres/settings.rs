//! Settings of the server, the database and the environment.

use tidemark_tests::{Database, Postgres, Process, Scratch, json};

use super::Private;

const CLOCK: &str = "{{ config(materialized='table') }}
    select current_setting('timezone') as zone, '01/02/2024'::date::text as day";

#[test]
fn a_role_without_privileges_gets_the_zone_and_date_order_that_psql_would() {
    let mut server = Private::new(&[("models/clock.sql", CLOCK)]);
    server.configure(&["timezone = 'Pacific/Auckland'", "datestyle = 'sql, dmy'"]);
    let project = &server.project;
    let sees = |variables: &[(&str, &str)], zone: &str, day: &str| {
        Process::spawn(project.command("run").envs(variables.iter().copied())).wait().succeeds();
        project.assert_rows("table dev.clock", json!([[zone, day]]));
    };
    sees(&[], "Pacific/Auckland", "2024-02-01");
    project.sql("alter role builder set timezone = '+05:30'");
    sees(&[("PGTZ", "default")], "+05:30", "2024-02-01");
    sees(&[("PGOPTIONS", "-c timezone=Asia/Tokyo")], "Asia/Tokyo", "2024-02-01");
    sees(&[("PGTZ", "America/Lima"), ("PGDATESTYLE", "mdy")], "America/Lima", "2024-01-02");
    project.sql("alter role builder connection limit 1");
    project.run("debug").says("time zone: +05:30");
}

#[test]
fn hosts_are_tried_in_turn() {
    let project = Scratch::new(&[]);
    let server = &project.database.server;
    let nowhere = project.path("no-socket-here").display().to_string();
    project.write_profile(&Postgres { host: format!("{nowhere},{}", server.host), ..server.clone() });
    project.run("debug").says("all checks passed");
}

fn set(project: &Scratch, settings: &[&str]) {
    for setting in settings {
        project.sql(&format!("alter database {} set {setting}", project.database.name));
    }
}

#[test]
fn the_way_that_a_database_reads_and_prints_sql_changes_nothing() {
    let model = "{{ config(materialized='incremental', on_schema_change='sync_all_columns',
                           post_hook='create table if not exists seen as select current_setting(\\'default_transaction_isolation\\')',
                           meta={'tidemark': {'partition_by': {'column': 'day', 'period': 'day'}}}) }}
                 select '2024-03-01'::date as day, '2024-03-01'::{{ var('kind') }} as seen";
    let project = Scratch::new(&[("models/facts.sql", model)]);
    set(
        &project,
        &[
            "standard_conforming_strings = off",
            "quote_all_identifiers = on",
            "default_transaction_isolation = serializable",
        ],
    );
    project.run("run --vars 'kind: date'");
    project.run("run --vars 'kind: timestamp'");
    project.assert_rows(
        "select tableoid::regclass::text, pg_typeof(seen)::text, count(*) from dev.facts group by 1, 2",
        json!([["dev.facts__20240301", "timestamp without time zone", 2]]),
    );
    assert_eq!(project.value("table seen"), "read committed");
}

#[test]
fn a_float_keeps_every_digit_where_the_database_prints_fewer() {
    let model = "{{ config(materialized='incremental', unique_key='id') }}
                 select 1 as id, 0.3::float8 as x {% if is_incremental() %} where false {% endif %}";
    let widened = "{{ config(materialized='incremental') }}
                   {% if not is_incremental() %} select 0::numeric as wide, 0::numeric as narrow where false {% else %}
                   select wide::float8, narrow::real from (values ('0.1234567890123456', '1.0000001'), ('0.5', 'NaN'),
                       ('1.7976931348623157e308', '3.4028235e38'), ('-Infinity', null)) as floats (wide, narrow) {% endif %}";
    let project = Scratch::new(&[("models/facts.sql", model), ("models/widened.sql", widened)]);
    set(&project, &["extra_float_digits = 0"]);
    project.run("run");
    project.sql("update dev.facts set x = 0.1::float8 + 0.2");
    project.try_run("compare -s facts").exits(1).says("3.0000000000000004e-01");
    project.run("repair -s facts");
    project.run("repair -s facts --undo");
    assert_eq!(project.value("select x = 0.1::float8 + 0.2 from dev.facts"), true);

    project.run("run -s widened");
    project.assert_rows(
        "select wide::float8, narrow::real::text from dev.widened order by 1 offset 1",
        json!([
            ["0.1234567890123456", "1.0000001"],
            ["0.5", "NaN"],
            ["1.7976931348623157e308", "3.4028235e+38"]
        ]),
    );
}

#[test]
fn history_is_kept_in_a_database_whose_encoding_lacks_a_character() {
    let server = Postgres::from_env();
    let name = format!("scratch_{:08x}", rand::random::<u32>());
    server
        .connect("postgres")
        .sql(&format!("create database {name} template template0 encoding LATIN1 locale 'C'"));
    let model = "{{ log('checked ✓', info=true) if execute }} select 'é'::text as letter";
    let project = Scratch::in_database(Database { server, name }, &[("models/a.sql", model)]);
    project.run("run --vars 'mark: ✓'").never_says("No history");
    project.assert_rows("select state, letter from tidemark.runs, dev.a", json!([["succeeded", "é"]]));
    assert_eq!(project.value("select count(*) from tidemark.run_log where message = 'checked ?'"), 1);
}

#[test]
fn a_first_release_store_is_upgraded_to_work_under_a_publication_of_all_tables() {
    let snapshot = "snapshots: [{name: kept, relation: ref('a'), config: {unique_key: id, strategy: check,
                    check_cols: all, post_hook: 'alter table {{ this }} replica identity full'}}]";
    let project = Scratch::new(&[
        ("models/a.sql", "select 1 as id, {{ var('n') }} as n"),
        ("snapshots/kept.yml", snapshot),
    ]);
    project.run("build --vars 'n: 1'");
    project.sql(
        "delete from tidemark._sqlx_migrations where version = 8;
         alter table tidemark.audit_log replica identity default;
         alter table tidemark.snapshot_changes replica identity default;
         alter table tidemark.repair_rows replica identity default;
         create publication everything for all tables",
    );
    project.run("build --vars 'n: 2'");
    project.assert_rows("select n from dev.kept order by n", json!([[1], [2]]));
    assert_eq!(project.value("select count(*) from tidemark.runs"), 2);
    let keyless = "select relname::text from pg_class c
                   where relnamespace = 'tidemark'::regnamespace and relkind = 'r' and relreplident <> 'f'
                     and not exists (select from pg_index where indrelid = c.oid and indisprimary)";
    project.assert_rows(keyless, json!([]));
}
