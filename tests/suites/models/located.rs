//! Batches into a table so costly to scan that their rows are located first.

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
