//! What a command from the terminal leaves in the store.

use tidemark_tests::{Process, Scratch, json, wait_until};

use super::shop;

#[test]
fn a_run_is_recorded_with_each_nodes_outcome() {
    let project = shop();
    Process::spawn(project.command("run --exclude slow").env("USER", "ada")).wait().exits(1);
    project.assert_rows(
        "select command, author, origin, target, state, finished_at >= started_at from tidemark.runs",
        json!([["run --exclude slow", "ada", "terminal", "dev", "failed", true]]),
    );
    project.assert_rows(
        "select name, status, rows, error ->> 'code', sql like '%\"dev\".\"orders\"%' from tidemark.run_nodes order by 1",
        json!([["after", "skipped", null, null, null], ["broken", "error", null, "22012", true], ["orders", "success", 3, null, false]]),
    );
    assert_eq!(project.value("select count(*) from tidemark.run_log where message = 'reading orders'"), 1);
}

#[test]
fn secrets_and_nul_bytes_stay_out_of_the_history() {
    let model = "{{ log('key tulip-4471 \\x00', info=true) }} select 'tulip-4471'::int as n";
    let project = Scratch::new(&[("models/a.sql", model)]);
    let mut command = project.command("run --vars '{key: tulip-4471}'");
    Process::spawn(command.env("DBT_ENV_SECRET_KEY", "tulip-4471")).wait().exits(1).never_says("no history");
    for table in ["runs", "run_nodes", "run_log", "latest_results"] {
        let kept = project
            .value(&format!("select string_agg(kept::text, ' ') from tidemark.{table} kept"))
            .to_string();
        assert!(kept.contains("*****") && !kept.contains("tulip"), "{table}: {kept}");
    }
}

#[test]
fn processes_that_start_together_create_one_store() {
    let project = Scratch::new(&[("tests/none.sql", "select 1 where false")]);
    let processes: Vec<_> = (0..6).map(|_| project.spawn("test")).collect();
    for mut process in processes {
        process.wait().succeeds().never_says("no history");
    }
    assert_eq!(project.value("select count(*) from tidemark.runs where state = 'succeeded'"), 6);
}

#[test]
fn a_store_from_a_newer_version_is_left_alone() {
    let project = shop();
    project.run("run -s orders");
    project.sql("insert into tidemark._sqlx_migrations values (9999, 'future', now(), true, '', 0)");
    project.run("run -s orders").says("no history").says("newer Tidemark");
    project.try_run("user list").exits(2).says("upgrade Tidemark");
    assert_eq!(project.value("select count(*) from tidemark.runs"), 1);
}

#[test]
fn pruning_takes_old_runs_and_leaves_results_seeds_and_snapshots() {
    let project = shop();
    project.write("seeds/rates.csv", "id\n1\n");
    project.write("snapshots/kept.yml", "snapshots: [{name: kept, relation: ref('orders'), config: {unique_key: id, strategy: check, check_cols: all}}]");
    for command in ["build -s orders rates kept", "run -s orders", "run -s slow"] {
        project.run(command);
    }
    project.sql("update tidemark.runs set finished_at = now() - interval '8 days'");
    let others = "select (select count(*) from tidemark.seed_versions), (select count(*) from tidemark.latest_results), count(*) from dev.kept";
    let before = project.rows(others);
    project.write("tidemark.yml", "history: {keep_days: 7, keep_runs: 1}");
    let server = project.serve();
    wait_until("pruning", || project.value("select count(*) from tidemark.runs") == 1);
    project.assert_rows("select name from tidemark.run_nodes", json!([["slow"]]));
    assert_eq!(project.value("select count(*) from tidemark.run_log where run_id < 3"), 0);
    assert_eq!(project.rows(others), before);
    server.get("/runs/1").has_status(404).says("pruned");
}

#[test]
fn commands_prune_too_where_no_server_runs() {
    let project = shop();
    project.write("tidemark.yml", "history: {keep_days: 0, keep_runs: 1}");
    project.run("run -s orders");
    project.sql("alter table tidemark.runs alter id restart with 20");
    project.run("run -s orders");
    project.assert_rows("select id from tidemark.runs", json!([[20]]));
}
