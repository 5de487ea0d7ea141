//! Rebuilds among other sessions and roles. What one session can show is in the YAML cases.

mod large;

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;
use tidemark_tests::{Postgres, Scratch};

/// The index makes a rebuild swap the table.
const SWAPPED: &str = "{{ config(materialized='table', indexes=[{'columns': ['id']}],
                                 meta={'tidemark': {'lock_timeout': var('patience', 60)}}) }}
                       select generate_series(1, 100) as id, {{ var('round', 1) }} as round";

#[test]
fn a_swap_names_the_connection_that_outlasts_its_deadline() {
    let project = Scratch::new(&[("models/orders.sql", SWAPPED)]);
    project.run("run");
    let reader = project.database.connect();
    reader.sql("set application_name = 'slow dashboard'; begin; table dev.orders");
    let connection = format!("connection {}", reader.value("select pg_backend_pid()"));
    project
        .try_run("run --vars '{round: 2, patience: 0.3}'")
        .exits(1)
        .says(&connection)
        .says("slow dashboard");
    project.assert_rows(
        "select max(round), (select count(*) from pg_tables where schemaname = 'dev') from dev.orders",
        json!([[1, 1]]),
    );
}

#[test]
fn readers_pass_a_waiting_swap_which_ends_once_it_can() {
    let project = Scratch::new(&[("models/orders.sql", SWAPPED)]);
    project.run("run");
    let reader = project.database.connect();
    reader.sql("begin; table dev.orders");
    let mut rebuild = project.spawn("run --vars '{round: 2}'");
    project.wait_for_blocked(1);
    project.assert_rows("select max(round) from dev.orders", json!([[1]]));
    reader.sql("commit");
    rebuild.wait().succeeds();
    project.assert_rows("select max(round) from dev.orders", json!([[2]]));
}

#[test]
fn parallel_rebuilds_under_shared_views_never_disturb_a_reader() {
    let project = Scratch::new(&[]);
    for name in ["a", "b", "c", "d"] {
        project.write(&format!("models/{name}.sql"), SWAPPED);
    }
    project.run("run");
    project.sql(
        "create view forwards as select id from dev.a join dev.b using (id) join dev.c using (id) join dev.d using (id);
         create view backwards as select id from dev.d join dev.c using (id) join forwards using (id)",
    );
    let (is_done, reader) = (AtomicBool::new(false), project.database.connect());
    let rebuilds = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                reader.assert_rows("select count(*) from backwards", json!([[100]]));
            }
        });
        let rebuilds: Vec<_> =
            (2..5).map(|round| project.try_run(&format!("run --vars '{{round: {round}}}'"))).collect();
        is_done.store(true, Ordering::Relaxed);
        rebuilds
    });
    for rebuild in rebuilds {
        rebuild.succeeds();
    }
    project.assert_rows("select min(a.round + d.round) from dev.a, dev.d", json!([[8]]));
}

#[test]
fn an_older_transaction_keeps_seeing_a_small_table_as_it_was() {
    let project =
        Scratch::new(&[("models/a.sql", "{{ config(materialized='table') }} select {{ var('n', 1) }} as n")]);
    project.run("run");
    let reader = project.database.connect();
    reader.sql("begin isolation level repeatable read; select 1");
    project.run("run --vars '{n: 2}'");
    reader.assert_rows("table dev.a", json!([[1]]));
    project.assert_rows("table dev.a", json!([[2]]));
}

#[test]
fn a_view_of_another_role_survives_though_it_cannot_be_touched() {
    let project = Scratch::new(&[("models/orders.sql", SWAPPED)]);
    let (admin, role) = (&project.database.server, format!("{}_builder", project.database.name));
    project.sql(&format!(
        "create role {role} login password 'pw'; grant create on database {} to {role}",
        project.database.name
    ));
    project.write_profile(&Postgres { user: role.clone(), password: "pw".into(), ..admin.clone() });
    project.run("run");
    project.sql("create view theirs as select max(round) as round from dev.orders");
    project.run("run --vars '{round: 2}'");
    project.assert_rows("table theirs", json!([[2]]));
    project.try_run("run --vars '{round: 2.5}'").exits(1).says("theirs");
    project.sql(&format!("drop owned by {role} cascade; drop role {role}"));
}

#[test]
fn a_batch_keyed_by_its_date_leaves_other_partitions_alone() {
    let model =
        "{{ config(materialized='incremental', incremental_strategy='merge', unique_key=['id', 'day'],
                           meta={'tidemark': {'partition_by': {'column': 'day', 'period': 'day'}}}) }}
                 select 1 as id, date '2024-03-01' + {{ var('days', 0) }} as day";
    let project = Scratch::new(&[("models/facts.sql", model)]);
    project.run("run");
    let writer = project.database.connect();
    writer.sql("begin; lock dev.facts__20240301 in exclusive mode");
    project.run("run --vars '{days: 1}'");
    project.assert_rows("select count(*) from dev.facts", json!([[2]]));
}

#[test]
fn random_batches_with_null_in_their_keys_leave_the_latest_row_of_each_key() {
    let project = Scratch::new(&[]);
    let layouts = ["{}", "{'partition_by': {'column': 'day', 'period': 'day'}}"];
    let models: Vec<String> = (0..4).map(|at| format!("m{at}")).collect();
    for (at, name) in models.iter().enumerate() {
        let (strategy, layout) = (["merge", "delete+insert"][at % 2], layouts[at / 2]);
        let config = format!(
            "incremental_strategy='{strategy}', unique_key=['shop', 'tags'], meta={{'tidemark': {layout} }}"
        );
        project.write(
            &format!("models/{name}.sql"),
            format!("{{{{ config(materialized='incremental', {config}) }}}} table public.batch"),
        );
    }
    project.sql(
        "create table batch (shop int, tags text[], day date, round int); create table seen (like batch); select setseed(0.25)",
    );
    for round in 0..5 {
        project.sql(&format!(
            "truncate batch;
             insert into batch
             select shop, tags::text[], date '2024-03-01' + nullif(floor(random() * 4)::int, 0), {round}
             from unnest(array[1, 2, 3, null]) shop, unnest(array['{{}}', '{{a}}', '{{null}}', null]) tags
             where random() < 0.4 + 0 * num_nulls(shop, tags);
             insert into seen table batch"
        ));
        project.run("run");
    }
    let expected =
        project.rows("select distinct on (shop, tags) * from seen order by shop, tags, round desc");
    for name in models {
        project.assert_rows(&format!("table dev.{name} order by shop, tags"), expected.clone());
    }
}

#[test]
fn a_models_page_shows_its_partitions_and_missing_indexes() {
    let model = "{{ config(materialized='incremental', unique_key='id',
                           meta={'tidemark': {'partition_by': {'column': 'sold_on', 'period': 'month'}}}) }}
                 select * from (select 1 as id, date '2024-03-05' as sold_on, now() as seen_at) s
                 {% if is_incremental() %} where seen_at > (select max(seen_at) from {{ this }}) {% endif %}";
    let project = Scratch::new(&[("models/sales.sql", model)]);
    project.run("run");
    let server = project.serve();
    let page = || server.get("/nodes/model.shop.sales?tab=storage").has_status(200);
    let before = page().says("sales__202403").says("2024-03-01 to 2024-04-01").says("to find its watermark");
    assert!(!before.text().contains("to match its unique_key"));
    project.sql("create index on dev.sales (seen_at)");
    assert!(!page().text().contains("to find its watermark"));
}
