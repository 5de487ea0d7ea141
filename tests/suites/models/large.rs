//! Batches into a large table, whose rows are found by an index or a parallel scan, and written in place.

use serde_json::json;
use tidemark_tests::Scratch;

const BY_PLACE: &str = "ctid = any";
const DIFFERENCES: &str = "
    select count(*) from ((table public.parcels except all table dev.parcels)
                          union all (table dev.parcels except all table public.parcels)) as differences";

fn built(strategy: &str, key: &str) -> Scratch {
    let model = format!(
        "{{{{ config(materialized='incremental', incremental_strategy='{strategy}', unique_key={key}) }}}}
         select * from public.parcels {{% if is_incremental() %}} where is_new {{% endif %}}"
    );
    let project = Scratch::new(&[("models/parcels.sql", &model)]);
    project.sql(
        "create table public.parcels as
         select n as id, md5(n::text)::varchar(40) as code, nullif(n % 7, 0) as shelf, n / 7 as bay, false as is_new
         from generate_series(1, 5000) as n",
    );
    project.run("run");
    project.sql(
        "update public.parcels set is_new = true where id % 50 = 0;
         insert into public.parcels values (5001, 'new', 1, 5001, true);
         analyze;
         do $$ begin execute format('alter database %I set seq_page_cost = 1000', current_database()); end $$",
    );
    project
}

#[test]
fn located_rows_are_replaced_under_any_kind_of_key() {
    for strategy in ["merge", "delete+insert"] {
        for key in ["'id'", "'code'", "['shelf', 'bay']"] {
            let project = built(strategy, key);
            project.run("run --debug").says(BY_PLACE);
            project.assert_rows(DIFFERENCES, json!([[0]]));
        }
    }
}

#[test]
fn a_row_that_another_writer_moves_is_not_stored_twice() {
    let project = built("merge", "'id'");
    let writer = project.database.connect();
    writer.sql("begin; update dev.parcels set bay = -1 where id = 50");
    let mut run = project.spawn("run");
    project.wait_for_blocked(1);
    writer.sql("commit");
    run.wait().succeeds();
    project.assert_rows(DIFFERENCES, json!([[0]]));
}

/// After one run with the batch, so that the next brings every row of it again.
fn caught_up(strategy: &str) -> Scratch {
    let project = built(strategy, "'id'");
    project.sql("alter table public.parcels add weight numeric default 1.0, add label json default '{}'");
    project.run("run --full-refresh");
    project.sql("analyze");
    project
}

#[test]
fn only_rows_that_differ_in_some_byte_are_written_again() {
    for strategy in ["merge", "delete+insert"] {
        let project = caught_up(strategy);
        project.sql(
            "update public.parcels set weight = 1.00 where id = 50;
             update public.parcels set label = '{ }' where id = 100;
             update public.parcels set shelf = null where id = 150",
        );
        project.run("run").says(" 101,");
        project.assert_rows(
            "select id, weight::text, label::text, shelf from dev.parcels
             where xmin <> (select xmin from dev.parcels where id = 1) order by id",
            json!([[50, "1.00", "{}", 1], [100, "1.0", "{ }", 2], [150, "1.0", "{}", null]]),
        );
    }
}

#[test]
fn a_resent_row_still_replaces_all_the_stored_rows_of_its_key() {
    for (strategy, bays) in [("merge", json!([[7], [7]])), ("delete+insert", json!([[7]]))] {
        let project = caught_up(strategy);
        project.sql("insert into dev.parcels (id, bay) values (50, -1)");
        project.run("run --debug").says(BY_PLACE);
        project.assert_rows("select bay from dev.parcels where id = 50", bays);
    }
}

#[test]
fn a_resent_row_is_still_a_duplicate_of_another_in_its_batch() {
    let rival = "insert into public.parcels (id, bay, is_new) values (50, -1, true)";
    let merged = caught_up("merge");
    merged.sql(rival);
    merged.try_run("run").exits(1).says("several new rows have the same unique_key");

    let replaced = caught_up("delete+insert");
    replaced.sql(rival);
    replaced.run("run --debug").says(BY_PLACE);
    replaced.assert_rows("select bay from dev.parcels where id = 50 order by 1", json!([[-1], [7]]));
}

#[test]
fn rows_may_swap_the_values_of_a_unique_column() {
    let project = caught_up("delete+insert");
    project.sql(
        "create unique index on dev.parcels (code);
         update public.parcels set code = md5((150 - id)::text) where id in (50, 100)",
    );
    project.run("run --debug").says(BY_PLACE);
    project.assert_rows("select id from dev.parcels where code = md5('50')", json!([[100]]));
}

#[test]
fn a_resent_row_still_loses_a_column_that_its_model_has_dropped() {
    let project = caught_up("delete+insert");
    project.write(
        "models/parcels.sql",
        "{{ config(materialized='incremental', unique_key='id', on_schema_change='append_new_columns') }}
         select id, code, shelf, is_new, weight, label from public.parcels where is_new",
    );
    project.run("run --debug").says(BY_PLACE);
    project.assert_rows("select bay from dev.parcels where id in (49, 50) order by id", json!([[7], [null]]));
}

#[test]
fn a_trigger_sees_every_row_of_a_batch() {
    let project = wide("incremental_strategy='delete+insert', unique_key='id'");
    project.sql(
        "create table public.seen (operation text);
         create function public.note() returns trigger language plpgsql
             as 'begin insert into public.seen values (tg_op); return null; end';
         create trigger noted after insert or update or delete on dev.parcels
             for each row execute function public.note()",
    );
    project.run("run");
    project.assert_rows(
        "select operation, count(*) from public.seen group by 1 order by 1",
        json!([["DELETE", 20], ["INSERT", 20]]),
    );
}

const INDEXES: &str = "select indexname from pg_indexes where schemaname = 'dev'";

/// A table of over 16 MB.
fn wide(config: &str) -> Scratch {
    let model = format!(
        "{{{{ config(materialized='incremental', {config}) }}}}
         select * from public.parcels {{% if is_incremental() %}} where id % 1000 = 0 {{% endif %}}"
    );
    let project = Scratch::new(&[("models/parcels.sql", &model)]);
    project.sql(
        "create table public.parcels as
         select n as id, n::text as code, repeat('x', 1000) as note from generate_series(1, 20000) as n",
    );
    project.run("run");
    project
}

#[test]
fn a_large_table_has_its_key_indexed_by_its_first_small_batch() {
    for strategy in ["merge", "delete+insert"] {
        let project = wide(&format!("incremental_strategy='{strategy}', unique_key='id'"));
        project.assert_rows(INDEXES, json!([]));
        project.sql(
            "update public.parcels set note = 'torn' where id = 1000;
             insert into public.parcels values (21000, 'new', null)",
        );
        project.run("run").says(" 21,");
        project.assert_rows(INDEXES, json!([["parcels__key"]]));
        project.assert_rows(DIFFERENCES, json!([[0]]));
        project.assert_rows(
            "select id from dev.parcels where xmin <> (select xmin from dev.parcels where id = 1) order by id",
            json!([[1000], [21000]]),
        );
    }
}

#[test]
fn no_index_is_added_for_a_batch_that_is_much_of_the_table() {
    let project = wide("unique_key='id'");
    project.write(
        "models/parcels.sql",
        "{{ config(materialized='incremental', unique_key='id') }} select * from public.parcels where id % 2 = 0",
    );
    project.run("run");
    project.assert_rows(INDEXES, json!([]));
    project.assert_rows(DIFFERENCES, json!([[0]]));
}

#[test]
fn no_index_is_added_on_text_or_beside_the_models_own() {
    let own = ["indexes=[]", "post_hook='select 1'", "incremental_strategy='append'"];
    let configs = own.map(|config| format!("unique_key='id', {config}"));
    for config in configs.iter().map(String::as_str).chain(["unique_key='code'"]) {
        let project = wide(config);
        project.run("run");
        project.assert_rows(INDEXES, json!([]));
    }
}
