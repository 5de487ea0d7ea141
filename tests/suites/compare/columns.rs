//! Which columns are compared, and how.

use serde_json::json;
use tidemark_tests::Scratch;

use super::{LOOKBACK, fields, loans, model, report, tally};

/// A type, and two values that a careless equality or one of PostgreSQL's hash functions confuses.
const LOOKALIKES: [(&str, &str, &str); 24] = [
    ("numeric", "5", "-5"),
    ("numeric", "1", "10000"),
    ("numeric", "NaN", "Infinity"),
    ("bigint", "0", "4294967297"),
    ("smallint", "0", "1"),
    ("boolean", "f", "t"),
    ("float8", "0.1", "0.10000000000000002"),
    ("real", "NaN", "Infinity"),
    ("timestamp", "2000-01-01", "2000-01-01 01:11:34.967297"),
    ("timestamptz", "infinity", "-infinity"),
    ("timestamp", "2000-01-01", "1999-12-31 22:48:25.032704"),
    ("timestamp", "4714-11-24 BC", "294276-12-31 23:59:59.999999"),
    ("timestamptz", "2000-01-01 00:00+00", "2000-01-01 01:11:34.967297+00"),
    ("numeric", "Infinity", "-Infinity"),
    ("date", "infinity", "2000-01-01"),
    ("text", "a", "a "),
    ("interval", "1 month", "30 days"),
    ("json", "[1]", "[2]"),
    ("jsonb", "[[1]]", "[1]"),
    ("int[]", "{{1,2}}", "{1,2}"),
    ("point", "(1,2)", "(2,1)"),
    ("xml", "<a/>", "<b/>"),
    ("bytea", "\\x00", "\\x0000"),
    ("uuid", "00000000-0000-0000-0000-000000000000", "00000000-0000-0000-0000-000000000001"),
];

#[test]
fn no_difference_hides_in_any_type() {
    let project = Scratch::new(&[(
        "models/all.sql",
        "{{ config(materialized='incremental', unique_key='id') }} select * from public.all {% if is_incremental() %} where false {% endif %}",
    )]);
    let columns: Vec<_> = LOOKALIKES
        .iter()
        .enumerate()
        .map(|(at, (kind, first, _))| format!("'{first}'::{kind} as \"C {at}\""))
        .collect();
    project.sql(&format!(
        "create table public.all as select id, {} from generate_series(0, 49) id",
        columns.join(", ")
    ));
    project.run("run");
    assert_eq!(report(&project, "compare", 0)["equal"], 50);
    for (at, (_, _, second)) in LOOKALIKES.iter().enumerate() {
        project.sql(&format!("update public.all set \"C {at}\" = '{second}' where id = {at}; update public.all set \"C {at}\" = null where id = 25 + {at}"));
    }
    let found = report(&project, "compare", 1);
    assert_eq!(tally(&found, "drift"), [0, 48, 0, 0]);
    assert!(
        found["columns"].as_array().unwrap()[1..].iter().all(|column| column["drift"] == 2),
        "{}",
        found["columns"]
    );
    let text = |table: &str| project.rows(&format!("select t::text from {table} t order by id"));
    let drifted = text("dev.all");
    project.run("repair");
    assert_eq!(text("dev.all"), text("public.all"));
    project.run("repair --undo");
    assert_eq!(text("dev.all"), drifted);
}

#[test]
fn values_that_trade_places_within_a_key_are_seen() {
    let project = loans("unique_key='state'", "*");
    project.sql("update public.loans set fee = 4 - fee where id in (1, 2)");
    assert_eq!(tally(&report(&project, "compare", 1), "drift"), [0, 1, 0, 0]);
}

#[test]
fn columns_that_differ_on_every_run_are_left_out_visibly() {
    let project = loans("unique_key='id'", "*");
    project.sql("create view public.outside as select *, now() as outside_at from public.loans");
    project.write("models/staged.sql", "select *, clock_timestamp() as staged_at from public.outside");
    let list = "*, now() as built_at, '{{ invocation_id }}' as run_id, '{{ run_started_at.strftime(\"%Y%m%d%H%M%S%f\") }}' as started,
                gen_random_uuid() as token, now() - seen_at as waited, case when seen_at < now() then state end as due";
    project.write("models/loans.sql", format!("{{{{ config(materialized='incremental', unique_key='id') }}}} select {list} from {{{{ ref('staged') }}}} {LOOKBACK}"));
    project.run("run --full-refresh");
    project.run("compare").says("Left out: built_at");
    project.sql("update public.loans set state = 'lost' where id = 1");
    let found = report(&project, "compare", 1);
    assert_eq!(
        fields(&found["left_out"], "name"),
        ["built_at", "outside_at", "run_id", "staged_at", "started", "token", "waited"]
    );
    assert_eq!((tally(&found, "drift"), &found["sql_changed"]), ([0, 1, 0, 0], &json!(false)));
}

#[test]
fn ignored_tolerated_and_kept_columns_are_no_drift() {
    let meta = "meta={'tidemark': {'compare': {'ignore': ['note'], 'tolerance': 0.01}}}";
    let project = loans(
        &format!("unique_key='id', incremental_strategy='merge', merge_exclude_columns=['state'], {meta}"),
        "*, state as note",
    );
    project.sql("update public.loans set state = 'back', fee = fee + 0.01");
    let found = report(&project, "compare", 0);
    assert_eq!(
        (fields(&found["left_out"], "name"), &found["equal"]),
        (vec!["note".into(), "state".into()], &json!(4))
    );
    project.sql("update public.loans set fee = fee + 0.01 where id in (1, 2); insert into dev.loans select * from dev.loans where id = 2");
    assert_eq!(tally(&report(&project, "compare", 1), "drift"), [0, 1, 0, 1]);
    project.run("repair");
    project.assert_rows(
        "select id, fee, state from dev.loans where id < 4 order by id",
        json!([[1, "1.52", "out"], [2, "2.52", "out"], [3, "3.50", "out"]]),
    );
}

#[test]
fn a_changed_column_set_is_reported_and_the_rest_compared() {
    let project = loans("unique_key='id'", "id, fee, seen_at");
    project.write(
        "models/loans.sql",
        model("unique_key='id', on_schema_change='sync_all_columns'", "seen_at, id::bigint"),
    );
    let found = report(&project, "compare", 0);
    assert_eq!((&found["verdict"], &found["equal"]), (&json!("pending"), &json!(4)));
    project.write("models/loans.sql", model("unique_key='id'", "*"));
    project.try_run("compare").exits(1).says("The column state is not in the table");
}

#[test]
fn a_contract_rounds_the_expected_values_as_a_build_does() {
    let project = loans("unique_key='id'", "*");
    project.write(
        "models/loans.sql",
        model("unique_key='id', on_schema_change='fail'", "id, fee / 7 as fee, seen_at"),
    );
    project.write(
        "models/loans.yml",
        "models: [{name: loans, config: {contract: {enforced: true}}, columns: [
           {name: id, data_type: int}, {name: fee, data_type: 'numeric(6,2)'}, {name: seen_at, data_type: timestamp}]}]",
    );
    project.run("run --full-refresh");
    assert_eq!(report(&project, "compare", 0)["equal"], 4);
    project.sql("update public.loans set fee = 9 where id = 1");
    project.run("repair");
    project.assert_rows("select fee from dev.loans where id = 1", json!([["1.29"]]));
}
