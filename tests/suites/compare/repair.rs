//! What a repair writes, what it refuses, and how it is undone.

use serde_json::json;

use super::{loans, model, report};

const DRIFT: &str = "update public.loans set state = 'lost' where id = 1;
                     delete from public.loans where id = 2;
                     insert into public.loans values (5, 0, 'out', '2025-02-01')";
const STATES: &str = "select string_agg(id || state, ' ' order by id) from dev.loans";
const BUILT: &str = "1out 2out 3out 4out";

#[test]
fn a_preview_writes_nothing_and_a_stale_one_is_refused() {
    let project = loans("unique_key='id'", "*");
    project.write(
        "models/totals.sql",
        "{{ config(materialized='table') }} select count(*) from {{ ref('loans') }}",
    );
    project.sql(DRIFT);
    project
        .run("repair --dry-run")
        .says("1 missing inserted, 1 changed rewritten, 1 extra kept")
        .says("totals");
    let previewed = project.read_json("target/compare.json")["results"][0]["fingerprint"].take();
    project.sql("update public.loans set state = 'found' where id = 1");
    project.try_run(&format!("repair --expect {previewed}")).exits(1).says("no longer what was previewed");
    assert_eq!(project.value(STATES), BUILT);
    let previewed = report(&project, "compare", 1)["fingerprint"].take();
    project.run(&format!("repair --expect {previewed}")).says("--delete-extra");
    assert_eq!(project.value(STATES), "1found 2out 3out 4out 5out");
}

#[test]
fn a_repair_is_undone_once_and_never_over_later_writes() {
    let project = loans("unique_key='id'", "*");
    project.try_run("repair --undo").exits(2).says("no repair to undo");
    project.sql(DRIFT);
    project.run("repair --delete-extra");
    project.run("repair");
    project.sql("update dev.loans set state = 'mine' where id = 5");
    project.try_run("repair --undo").exits(1).says("changed since");
    project.sql("update dev.loans set state = 'out' where id = 5");
    project.run("repair --undo");
    assert_eq!(project.value(STATES), BUILT);
    project.try_run("repair --undo").exits(2);
    project.run("repair");
    project.run("run --full-refresh");
    project.try_run("repair --undo").exits(1).says("rebuilt");
}

#[test]
fn a_failed_repair_changes_nothing() {
    let project = loans("unique_key='id'", "*");
    project.sql(&format!("{DRIFT}; alter table dev.loans add check (id < 5)"));
    project.try_run("repair --delete-extra").exits(1).says("check constraint");
    assert_eq!(project.value(STATES), BUILT);
}

#[test]
fn rows_that_point_at_a_repaired_row_survive() {
    let project = loans("unique_key='id'", "*");
    project.sql(&format!(
        "{DRIFT}; alter table dev.loans add primary key (id);
         create table public.reminders (loan int references dev.loans on delete cascade); insert into public.reminders values (1)"
    ));
    project.run("repair");
    project.run("repair --undo");
    project.assert_rows("table public.reminders", json!([[1]]));
}

#[test]
fn a_column_is_widened_rather_than_a_value_rounded() {
    let project = loans("unique_key='id'", "*");
    project.sql("alter table public.loans alter fee type numeric(9,4); update public.loans set fee = 1.2345 where id = 1");
    project.run("repair");
    project.assert_rows("select fee from dev.loans where id = 1", json!([["1.2345"]]));
}

#[test]
fn a_column_that_left_the_model_keeps_its_values() {
    let project = loans("unique_key='id'", "*");
    project.write(
        "models/loans.sql",
        model("unique_key='id', on_schema_change='append_new_columns'", "id, fee, seen_at"),
    );
    project
        .sql("update public.loans set fee = 0; insert into dev.loans select * from dev.loans where id = 2");
    project.run("repair");
    assert_eq!(project.value(STATES), BUILT);
}

#[test]
fn a_repair_waits_for_a_writer_and_sees_what_it_wrote() {
    let project = loans("unique_key='id'", "*");
    project.sql(DRIFT);
    let writer = project.database.connect();
    writer.sql("begin; insert into dev.loans select * from public.loans where id = 5");
    let mut repairing = project.spawn("repair");
    project.wait_for_blocked(1);
    writer.sql("commit");
    repairing.wait().exits(0);
    assert_eq!(project.value(STATES), "1lost 2out 3out 4out 5out");
}
