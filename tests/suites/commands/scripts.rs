//! What a script relies on: where a flag may come from, `retry`, and output that arrives whole.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use tidemark_tests::{Output, Process, Scratch, json};

use super::{MODELS, stdout, stdout_json};

const SEED: (&str, &str) = ("seeds/towns.csv", "id,name\n1,Ely\n");

fn run_with(project: &Scratch, variables: &[(&str, &str)], arguments: &str) -> Output {
    Process::spawn(project.command(arguments).envs(variables.iter().copied())).wait()
}

fn set_flags(project: &Scratch, flags: &str) {
    project.write("dbt_project.yml", format!("name: shop\nprofile: shop\nflags: {flags}\n"));
}

#[test]
fn a_variable_reaches_only_the_commands_that_have_its_flag() {
    let project = Scratch::new(&[SEED, MODELS[0]]);
    let variables = [("DBT_RESOURCE_TYPES", "model")];
    assert_eq!(run_with(&project, &variables, "ls").stdout, "shop.base\n");
    run_with(&project, &variables, "seed").succeeds();
    project.assert_rows("table dev.towns", json!([[1, "Ely"]]));
}

#[test]
fn former_variables_and_rare_flags_are_understood() {
    let project = Scratch::new(&MODELS);
    project.run("parse --target-path before --no-snowflake-projects-otel");
    project.write("models/added.sql", "select 1");
    let listed = run_with(&project, &[("DBT_ARTIFACT_STATE_PATH", "before")], "ls -s state:new");
    assert_eq!(listed.stdout, "shop.added\n");
    project.run("compile --inject-ephemeral-ctes");
    assert_eq!(stdout(&project, "-v"), stdout(&project, "--version"));
}

#[test]
fn the_projects_flags_count_last() {
    let project = Scratch::new(&MODELS);
    set_flags(&project, "{log_format: json, write_json: false, warn_error: true}");
    assert_eq!(stdout_json(&project, "ls -s base")["data"]["msg"], "shop.base");
    assert!(!project.path("target/manifest.json").exists());
    assert_eq!(stdout(&project, "ls -s base --log-format text --write-json"), "shop.base\n");
    assert!(project.path("target/manifest.json").exists());
    project.try_run("ls -s nothing").exits(2);
    run_with(&project, &[("DBT_WARN_ERROR", "false")], "ls -s nothing").succeeds();
}

#[test]
fn a_flag_turns_off_the_projects_fail_fast() {
    let project = Scratch::new(&[
        ("models/broken.sql", "select nothing"),
        ("models/below.sql", "select * from {{ ref('broken') }}"),
        ("models/other.sql", "select 1 as n"),
    ]);
    set_flags(&project, "{fail_fast: true}");
    project.try_run("run --threads 1").exits(1).says("PASS=0");
    project.try_run("run --threads 1 --no-fail-fast").exits(1).says("PASS=1");
}

#[test]
fn a_selection_beside_a_selector_is_pointed_out() {
    let project = Scratch::new(&MODELS);
    project.write("selectors.yml", "selectors: [{name: daily, definition: 'tag:daily'}]");
    assert_eq!(project.run("ls --selector daily --exclude top").says("are ignored").stdout, "shop.top\n");
}

#[test]
fn a_dot_env_is_used_or_refused_by_name() {
    let project = Scratch::new(&[]);
    project.write(".env", "\u{feff}TOWN='Ely Fen'\r\n");
    assert_eq!(stdout(&project, "compile --inline \"{{ env_var('TOWN') }}\""), "Ely Fen\n");
    project.write(".env", "TOWN=Ely".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.try_run("ls").exits(2).says(".env").says("UTF-8");
    project.write(".env", "KEY='quince_9917\n");
    project.try_run("ls").exits(2).says(".env").never_says("quince_9917");
}

#[test]
fn retry_stays_on_the_target_that_failed() {
    let project = Scratch::new(&[("models/copy.sql", "select * from public.late")]);
    let variables = [("DBT_TARGET", "dev")];
    run_with(&project, &variables, "run --target prod").exits(1);
    project.sql("create table late as select 1 as n");
    run_with(&project, &variables, "retry").succeeds();
    project.assert_rows("select schemaname from pg_views where viewname = 'copy'", json!([["analytics"]]));
}

#[test]
fn a_secret_in_vars_is_not_kept_and_so_must_be_given_again() {
    let project = Scratch::new(&[("models/copy.sql", "select '{{ var('town') }}' as town from public.late")]);
    let vars = "--vars '{DBT_ENV_SECRET_KEY: quince_9917, town: Ely}'";
    project.try_run(&format!("run {vars}")).exits(1);
    assert!(!project.read("target/run_results.json").contains("quince_9917"));
    project.assert_rows("select count(*) from tidemark.runs where command ~ 'quince_9917'", json!([[0]]));
    project.sql("create table late as select 1 as n");
    project.try_run("retry").exits(2).says("pass --vars again");
    project.run(&format!("retry {vars}"));
    project.assert_rows("table dev.copy", json!([["Ely"]]));
}

#[test]
fn the_size_of_compared_seeds_can_be_raised() {
    let rows = |last| format!("name\n{}{last}\n", "Much Wenlock\n".repeat(90_000));
    let project = Scratch::new(&[("seeds/towns.csv", &rows("Ely"))]);
    project.run("parse --target-path before --maximum-seed-size-mib 2");
    project.write("seeds/towns.csv", rows("Rye"));
    assert_eq!(
        stdout(&project, "ls -s state:modified --state before --maximum-seed-size-mib 2"),
        "shop.towns\n"
    );
}

#[test]
fn retry_repeats_sql_and_docs() {
    let project = Scratch::new(&[
        ("models/sound.sql", "select 1 as n"),
        ("models/asking.sql", "{% do run_query('table notes') %} select 1 as n"),
    ]);
    project.try_run("docs generate --static --target-path docs").exits(2);
    project.try_run("run-operation --sql 'insert into notes values (4)'").exits(1);
    project.sql("create table notes (n int)");
    project.run("retry");
    project.assert_rows("table notes", json!([[4]]));
    project.run("retry --target-path docs");
    assert!(project.path("docs/static_index.html").exists());
    assert_eq!(project.read_json("docs/manifest.json")["nodes"]["model.shop.sound"]["compiled"], true);
}

#[test]
fn shown_json_keeps_every_column_and_has_iso_times() {
    let project = Scratch::new(&[]);
    let query = "select 1 a, 2 a, 3 a_2, timestamp '2025-03-01 08:00' t, '{{1}}' raw";
    assert_eq!(
        stdout_json(&project, &format!("show --output json --inline-direct \"{query}\""))["show"],
        json!([{"a": 1, "a_3": 2, "a_2": 3, "t": "2025-03-01T08:00:00", "raw": "{{1}}"}])
    );
    let zoned = "show --output json --inline \"select timestamptz '2025-03-01 08:00Z' t\"";
    run_with(&project, &[("PGTZ", "Asia/Tokyo")], zoned).says("2025-03-01T17:00:00+09:00");
}

#[test]
fn output_that_cannot_be_written_fails_the_command() {
    let full = fs_err::OpenOptions::new().write(true).open("/dev/full").unwrap().into_file();
    let ended = Scratch::new(&MODELS).command("ls").stdout(full).output().unwrap();
    assert_eq!(ended.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("standard output"));
}

#[test]
fn an_export_follows_a_link_and_keeps_the_files_mode() {
    let project = Scratch::new(&[SEED, ("shared.csv", "old")]);
    fs_err::set_permissions(project.path("shared.csv"), Permissions::from_mode(0o640)).unwrap();
    fs_err::os::unix::fs::symlink("shared.csv", project.path("link.csv")).unwrap();
    project.try_run("seed download towns link.csv --version 9").exits(2);
    assert_eq!(project.read("shared.csv"), "old");
    project.run("seed download towns link.csv");
    assert!(project.read("shared.csv").contains("Ely"));
    assert_eq!(project.path("shared.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    project.try_run("seed download towns nowhere/out.csv").exits(2).says("nowhere/out.csv");
}

#[test]
fn the_target_folder_can_be_shared_with_dbt() {
    let block = "{% snapshot past %}{{ config(unique_key='id', strategy='check', check_cols='all') }}
                 select 1 as id {% endsnapshot %}";
    let project = Scratch::new(&[
        ("snapshots/past.sql", block),
        ("target/compiled/shop/snapshots/past.sql/past.sql", "from dbt 1.12"),
        ("target/run/shop/snapshots/past.sql", "from an earlier version"),
    ]);
    project.run("build --event-time-start 2025-01-01 --event-time-end 2025-01-02");
    for folder in ["compiled", "run"] {
        assert!(
            project.read(&format!("target/{folder}/shop/snapshots/past.sql/past.sql")).contains("1 as id")
        );
    }
    assert_eq!(project.read_json("target/run_results.json")["args"]["event_time_end"], "2025-01-02T00:00:00");
}
