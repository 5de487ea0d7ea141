//! Why keys drift, and what is not drift.

use serde_json::json;
use tidemark_tests::Scratch;

use super::{fields, loans, model, report, tally};

#[test]
fn each_cause_is_named_with_the_lookback_that_would_have_helped() {
    let project = loans("unique_key='id'", "*");
    project.sql(
        "update public.loans set state = 'lost' where id = 1;
         delete from public.loans where id = 2;
         insert into public.loans values (5, 0, 'out', '2025-03-09 12:00'), (6, 0, 'out', null), (7, 0, 'out', '2025-03-21');
         insert into dev.loans select * from dev.loans where id = 3",
    );
    let found = report(&project, "compare", 1);
    assert_eq!((tally(&found, "drift"), tally(&found, "pending")), ([2, 1, 1, 1], [1, 0, 0, 0]));
    assert_eq!(
        fields(&found["causes"], "cause"),
        ["gone", "late", "null_watermark", "unmoved_watermark", "written_twice"]
    );
    assert_eq!(
        (&found["watermark"], &found["lookback"], &found["equal"]),
        (&json!("seen_at"), &json!("11 days"), &json!(1))
    );
    assert_eq!(found["days"][0], json!({"day": "2025-03-01", "drift": 1, "pending": 0}));
}

#[test]
fn edited_sql_is_named_as_the_cause() {
    let project = loans("unique_key='id'", "id, fee, seen_at");
    project.write("models/loans.sql", model("unique_key='id'", "id, fee * 2 as fee, seen_at"));
    let found = report(&project, "compare", 1);
    assert_eq!((tally(&found, "drift"), tally(&found, "pending")), ([0, 3, 0, 0], [0, 1, 0, 0]));
    assert_eq!(fields(&found["causes"], "cause"), ["sql_changed"]);
}

#[test]
fn a_row_that_the_next_run_would_write_wrongly_is_drift() {
    let predicate = "incremental_predicates=[\"DBT_INTERNAL_DEST.seen_at > '2025-03-10'\"]";
    let project = loans(&format!("unique_key='id', incremental_strategy='merge', {predicate}"), "*");
    project.sql("update public.loans set seen_at = '2025-03-22' where id in (1, 4)");
    let found = report(&project, "compare", 1);
    assert_eq!((tally(&found, "drift"), tally(&found, "pending")), ([0, 1, 0, 0], [0, 1, 0, 0]));
    assert_eq!(fields(&found["causes"], "cause"), ["next_run_differs"]);
}

#[test]
fn a_key_may_be_an_expression_or_come_from_meta() {
    for config in ["unique_key='id + 100'", "meta={'tidemark': {'compare': {'key': 'id'}}}"] {
        let project = loans(config, "*");
        project.sql("update public.loans set fee = 9 where id = 1");
        assert_eq!(tally(&report(&project, "compare", 1), "drift"), [0, 1, 0, 0]);
        project.run("repair");
        project.assert_rows("select fee from dev.loans where id = 1", json!([["9.00"]]));
    }
}

#[test]
fn microbatch_is_held_against_each_batch_run_by_itself() {
    let project = Scratch::new(&[(
        "models/sources.yml",
        "sources: [{name: public, tables: [{name: taps, config: {event_time: at}}]}]",
    )]);
    project.sql(
        "create table public.taps (id int, at timestamptz);
         insert into public.taps select n, now() - (n / 2) * interval '1 day' from generate_series(0, 11) n;
         insert into public.taps values (11, now() - interval '3 days')",
    );
    let begin = project.value("select (current_date - 8)::text");
    project.write(
        "models/daily.sql",
        format!(
            "{{{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='id', event_time='at',
                         batch_size='day', begin={begin}) }}}}
             select id, at, count(*) over () as that_day, '{{{{ model.batch.id if model.batch }}}}'::text as batch
             from {{{{ source('public', 'taps') }}}}"
        ),
    );
    project.run("run");
    assert_eq!(report(&project, "compare", 0)["equal"], 12);
    project.sql("insert into public.taps values (20, now() - interval '4 days'), (21, now())");
    let found = report(&project, "compare", 1);
    assert_eq!((tally(&found, "drift"), tally(&found, "pending")), ([1, 2, 0, 0], [1, 2, 0, 0]));
    assert_eq!(found["lookback"], "4 batches of one day");
    project.run("repair");
    let repaired = project.rows("select * from dev.daily order by id");
    project.run("run --full-refresh");
    assert_eq!(repaired, project.rows("select * from dev.daily order by id"));
}

#[test]
fn only_drift_exits_with_one() {
    let project = loans("unique_key='id'", "*");
    project.write("models/unbuilt.sql", model("unique_key='id'", "*"));
    project.run("compare").says("has no table yet");
    project.write("models/loans.sql", model("unique_key='id'", "absent"));
    project.try_run("compare").exits(2).says("absent");
    project.write("models/loans.sql", model("meta={'tidemark': {'compare': {'ignore': 'stat'}}}", "*"));
    project.try_run("compare").exits(2).says("`stat`").says("state");
}

#[test]
fn a_role_that_may_only_read_can_compare() {
    let project = loans("unique_key='id'", "*");
    project.sql("delete from public.loans where id = 1");
    let database = project.value("select current_database()::text");
    project.sql(&format!("alter database {database} set default_transaction_read_only = on"));
    assert_eq!(tally(&report(&project, "compare", 1), "drift"), [0, 0, 1, 0]);
}

#[test]
fn an_input_that_is_rebuilt_meanwhile_is_not_read_as_empty() {
    let project = loans("unique_key='id'", "*");
    let builder = project.database.connect();
    builder.sql("begin; create table public.next as table public.loans; drop table public.loans; alter table public.next rename to loans");
    let mut comparing = project.spawn("compare");
    project.wait_for_blocked(1);
    builder.sql("commit");
    comparing.wait().exits(0).says("4 keys equal");
}

#[test]
fn a_microbatch_whose_inputs_are_not_cut_expects_each_row_once() {
    let project = loans("unique_key='id'", "*");
    project.sql("update public.loans set seen_at = current_date - id");
    let begin = project.value("select (current_date - 5)::text");
    let config = format!(
        "incremental_strategy='microbatch', unique_key='id', event_time='seen_at', batch_size='day', begin={begin}"
    );
    project.write(
        "models/loans.sql",
        format!("{{{{ config(materialized='incremental', {config}) }}}} select * from public.loans"),
    );
    project.run("run --full-refresh");
    project.sql("update public.loans set fee = 0 where id = 3");
    let found = report(&project, "compare", 0);
    assert_eq!((tally(&found, "pending"), &found["expected_rows"]), ([0, 1, 0, 0], &json!(4)));
}
