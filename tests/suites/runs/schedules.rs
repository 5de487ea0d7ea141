//! Schedules, with a cron that has a field for seconds where a test waits for firings.

use tidemark_tests::{Scratch, json, wait_until};

use super::{close_gate, ended, post, shop};

fn count(project: &Scratch, rest: &str) -> i64 {
    project
        .try_rows(&format!("select count(*) from tidemark.{rest}"))
        .map_or(0, |rows| rows[0][0].as_i64().unwrap())
}

#[test]
fn a_failure_stops_the_remaining_commands() {
    let project = shop();
    project.write("tidemark.yml", "schedules: [{name: nightly, cron: '0 0 29 2 *', commands: [run -s orders, dbt run -s broken, run -s after]}]");
    let server = project.serve();
    post(&server, "/api/v1/schedules/nightly/runs");
    ended(&server, 2);
    project.sql("update raw.divisor set n = 1");
    post(&server, "/api/v1/schedules/nightly/runs");
    ended(&server, 5);
    project.assert_rows(
        "select substr(command, 8), state from tidemark.runs where schedule = 'nightly' order by id",
        json!([
            ["orders", "succeeded"],
            ["broken", "failed"],
            ["orders", "succeeded"],
            ["broken", "succeeded"],
            ["after", "succeeded"]
        ]),
    );
}

#[test]
fn a_schedule_never_overlaps_itself_however_many_servers_there_are() {
    let project = shop();
    project.write(
        "tidemark.yml",
        "schedules: [{name: often, cron: '* * * * * *', commands: [run -s orders, run -s slow]}]",
    );
    let gate = close_gate(&project);
    let servers = [project.serve(), project.serve()];
    project.wait_for_blocked(1);
    let blocked_at = project.value("select now()::text");
    let passed_over = format!("schedule_marks where passed_over_at > '{}'", blocked_at.as_str().unwrap());
    wait_until("a firing to be passed over", || count(&project, &passed_over) == 1);
    let running = post(&servers[1], "/api/v1/schedules/often/runs");
    project.assert_rows("select state from tidemark.runs order by id", json!([["succeeded"], ["running"]]));
    drop(gate);
    assert_eq!(ended(&servers[0], running)["command"], "run -s slow");
    wait_until("the next firing", || count(&project, "runs") > 2);
}

#[test]
fn firings_missed_in_downtime_run_once_or_are_skipped() {
    let project = shop();
    let schedule = |name, missed| {
        format!("- {{name: {name}, cron: '0 0 29 2 *', commands: [run -s orders], missed: {missed}}}\n")
    };
    project.write(
        "tidemark.yml",
        format!("schedules:\n{}{}", schedule("late", "run_once"), schedule("never", "skip")),
    );
    let server = project.serve();
    wait_until("the schedules to be known", || count(&project, "schedule_marks") == 2);
    drop(server);
    assert_eq!(count(&project, "runs"), 0);
    project.sql("update tidemark.schedule_marks set handled_until = now() - interval '20 years'");
    let _servers = [project.serve(), project.serve()];
    wait_until("the missed firing", || count(&project, "runs where state = 'succeeded'") == 1);
    wait_until("the other to be skipped", || {
        count(&project, "schedule_marks where name = 'never' and passed_over_at is not null") == 1
    });
    project.assert_rows("select schedule, origin from tidemark.runs", json!([["late", "schedule"]]));
}

#[test]
fn a_mistake_stops_a_start_but_not_a_running_server() {
    let project = shop();
    let settings = |cron| {
        format!("target: prod\nschedules:\n  - name: nightly\n    cron: {cron}\n    commands: [build]\n")
    };
    project.write("tidemark.yml", settings("0 2 * * *"));
    let server = project.serve();
    project.write("tidemark.yml", settings("at two"));
    wait_until("the mistake to show", || server.get("/schedules").text().contains("tidemark.yml:4"));
    server.get("/schedules").says("nightly").says("Not on this target");
    project.try_run("serve --port 0").exits(2).says("tidemark.yml:4").says("not a cron expression");
}
