//! dbt's smaller commands, its flags, and what they print.

mod artifacts;
mod connections;
mod manual;
mod scripts;

use tidemark_tests::{Process, Scratch, Value, json};

const MODELS: [(&str, &str); 3] = [
    (
        "models/base.sql",
        "select n, 'a|b' as \"Label\", n > 1 as late from generate_series(1, {{ var('rows', 7) }}) n",
    ),
    ("models/top.sql", "{{ config(tags='daily') }} select * from {{ ref('base') }}"),
    ("analyses/look.sql", "select count(*) from {{ ref('top') }}"),
];

fn stdout(project: &Scratch, arguments: &str) -> String {
    project.run(arguments).stdout
}

fn stdout_json(project: &Scratch, arguments: &str) -> Value {
    serde_json::from_str(&stdout(project, arguments)).unwrap()
}

#[test]
fn ls_prints_only_its_listing_on_standard_output() {
    let project = Scratch::new(&MODELS);
    assert_eq!(stdout(&project, "ls"), "shop.base\nshop.top\n");
    assert_eq!(stdout(&project, "list --resource-type analysis --output path"), "analyses/look.sql\n");
    let listed =
        stdout_json(&project, "ls -s tag:daily --output json --output-keys name config.materialized");
    assert_eq!(listed, json!({"name": "top", "config.materialized": "view"}));
    project.try_run("ls --resource-type modle").exits(2).says("did you mean `model`");
}

#[test]
fn compile_writes_sql_and_touches_no_table() {
    let project = Scratch::new(&MODELS);
    project.run("compile");
    assert!(project.read("target/compiled/shop/analyses/look.sql").ends_with("\"dev\".\"top\""));
    assert_eq!(project.read_json("target/manifest.json")["nodes"]["model.shop.top"]["compiled"], true);
    assert_eq!(stdout(&project, "compile --inline '{{ 6 * 7 }}'"), "42\n");
    assert!(stdout(&project, "compile -s base --vars '{rows: 3}'").contains("generate_series(1, 3)"));
    project
        .assert_rows("select count(*) from pg_namespace where nspname in ('dev', 'tidemark')", json!([[0]]));
}

#[test]
fn show_prints_rows_and_keeps_no_write() {
    let project = Scratch::new(&MODELS);
    assert_eq!(stdout(&project, "show -s base").lines().count(), 2 + 5);
    let shown = stdout_json(&project, "show -s base --limit 1 --output json");
    assert_eq!(shown, json!({"node": "base", "show": [{"n": 1, "Label": "a|b", "late": false}]}));
    project.sql("create table notes (n int); create function note() returns int language sql as 'insert into notes values (1) returning n'");
    project.run("show --inline 'select note();'");
    project.assert_rows("select count(*) from notes", json!([[0]]));
}

#[test]
fn variables_stand_in_for_flags_and_flags_beat_them() {
    let project = Scratch::new(&MODELS);
    let run = |arguments| {
        let mut command = project.command(arguments);
        Process::spawn(command.env("DBT_TARGET", "prod").env("DBT_WARN_ERROR", "True").env("DBT_STATE", ""))
            .wait()
    };
    run("--no-partial-parse --printer-width 80 run --no-use-colors -m base").succeeds();
    run("run -s top+ base --target dev").succeeds();
    run("run -s nothing").exits(2).says("nothing");
    let built = "select table_schema || '.' || table_name from information_schema.views where table_name in ('base', 'top') order by 1";
    project.assert_rows(built, json!([["analytics.base"], ["dev.base"], ["dev.top"]]));
}

#[test]
fn json_logs_are_one_object_a_line() {
    let project = Scratch::new(&MODELS);
    let lines: Vec<Value> =
        stdout(&project, "--log-format json run").lines().map(|line| line.parse().unwrap()).collect();
    let finished = lines.iter().filter(|line| line["info"]["name"] == "NodeFinished");
    let nodes: Vec<&Value> = finished.map(|line| &line["data"]["node_info"]["unique_id"]).collect();
    assert_eq!(nodes, ["model.shop.base", "model.shop.top"]);
}

#[test]
fn retry_repeats_a_macro_with_its_arguments() {
    let project = Scratch::new(&[(
        "macros/note.sql",
        "{% macro note(n) %}{% do run_query('insert into notes values (' ~ n ~ ')') %}{% endmacro %}",
    )]);
    project.try_run("retry").exits(2).says("no earlier run");
    project.try_run("run-operation note --args '{n: 4}'").exits(1).says("notes");
    project.sql("create table notes (n int)");
    project.run("retry");
    project.run("retry").says("nothing to retry");
    project.assert_rows("table notes", json!([[4]]));
}

#[test]
fn a_sample_cuts_inputs_that_have_an_event_time() {
    let project = Scratch::new(&[
        (
            "models/days.sql",
            "{{ config(event_time='day') }} select date '2025-01-01' + n as day from generate_series(0, 9) n",
        ),
        ("models/counted.sql", "select count(*) from {{ ref('days') }}"),
    ]);
    project.run("run --sample \"{start: '2025-01-03', end: '2025-01-06'}\"");
    project.assert_rows("table dev.counted", json!([[3]]));
    project.try_run("run --sample '3 fortnights'").exits(2).says("3 days");
}

#[test]
fn a_secret_stays_out_of_output_and_artifacts() {
    let project = Scratch::new(&[(
        "models/leaky.sql",
        "{{ log(target.schema, info=true) }} select nothing from {{ this }}",
    )]);
    project.write(
        "profiles.yml",
        project
            .read("profiles.yml")
            .replace("schema: dev", "schema: \"{{ env_var('DBT_ENV_SECRET_SCHEMA') }}\""),
    );
    let mut command = project.command("--debug run");
    Process::spawn(command.env("DBT_ENV_SECRET_SCHEMA", "quince_9917"))
        .wait()
        .exits(1)
        .says("*****")
        .never_says("quince_9917");
    for file in ["manifest.json", "run_results.json", "compiled/shop/models/leaky.sql"] {
        assert!(!project.read(&format!("target/{file}")).contains("quince_9917"), "{file}");
    }
}

#[test]
fn completions_name_the_commands() {
    assert!(stdout(&Scratch::new(&[]), "completions bash").contains("run-operation"));
}
