//! Runs that servers carry out.

use std::collections::HashSet;

use nix::sys::signal::Signal;
use tidemark_tests::{Server, json, wait_until};

use super::{close_gate, ended, post, shop, start};

const BLOCKED: &str =
    "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";

#[test]
fn simultaneous_requests_to_two_servers_start_one_run() {
    let project = shop();
    let (servers, gate) = ([project.serve(), project.serve()], close_gate(&project));
    let ids: HashSet<i64> = std::thread::scope(|scope| {
        let requests: Vec<_> = servers
            .iter()
            .cycle()
            .take(8)
            .map(|server| scope.spawn(|| start(server, "run -s +slow")))
            .collect();
        requests.into_iter().map(|request| request.join().unwrap()).collect()
    });
    let [id] = Vec::from_iter(ids)[..] else { panic!("more than one run was started") };
    drop(gate);
    assert_eq!(ended(&servers[1], id)["state"], "succeeded");
    assert_eq!(project.value("select count(*) from tidemark.run_log where message = 'reading orders'"), 1);
    assert_ne!(start(&servers[0], "run -s +slow"), id);
}

#[test]
fn cancel_stops_a_running_query_and_a_waiting_run() {
    let project = shop();
    project.write("tidemark.yml", "server: {workers: 1}");
    let (server, _gate) = (project.serve(), close_gate(&project));
    let running = start(&server, "run -s +slow");
    project.wait_for_blocked(1);
    let waiting = start(&server, "run -s broken");
    post(&server, &format!("/api/v1/runs/{waiting}/cancel"));
    post(&server, &format!("/api/v1/runs/{running}/cancel"));
    assert_eq!(ended(&server, running)["state"], "cancelled");
    let waiting = ended(&server, waiting);
    assert!(waiting["state"] == "cancelled" && waiting["started_at"].is_null(), "{waiting}");
    project.assert_rows(&format!("select ({BLOCKED}), to_regclass('dev.slow')"), json!([[0, null]]));
}

#[test]
fn a_run_from_a_terminal_can_be_cancelled_and_retried_from_the_server() {
    let project = shop();
    let (server, gate) = (project.serve(), close_gate(&project));
    let mut terminal = project.spawn("run -s +slow --target dev --profiles-dir .");
    project.wait_for_blocked(1);
    wait_until("the run to be listed", || server.get("/api/v1/runs/1").status == 200);
    post(&server, "/api/v1/runs/1/cancel");
    terminal.wait().exits(2).says("cancelled");
    drop(gate);
    let retry = ended(&server, post(&server, "/api/v1/runs/1/retry"));
    assert!(retry["state"] == "succeeded" && retry["nodes"]["planned"] == 1, "{retry}");
}

#[test]
fn a_run_whose_server_died_is_marked_interrupted() {
    let project = shop();
    let (server, gate) = (project.serve(), close_gate(&project));
    let id = start(&server, "run -s +slow");
    project.wait_for_blocked(1);
    drop((server, gate));
    let server = project.serve();
    assert_eq!(ended(&server, id)["state"], "interrupted");
    assert_eq!(ended(&server, start(&server, "run -s +slow"))["state"], "succeeded");
}

#[test]
fn sigterm_lets_a_run_finish_and_ctrl_c_does_not() {
    let project = shop();
    for (signal, state) in [(Signal::SIGINT, "interrupted"), (Signal::SIGTERM, "succeeded")] {
        let (mut server, gate) = (project.serve(), close_gate(&project));
        let id = start(&server, "run -s +slow");
        project.wait_for_blocked(1);
        server.process.signal(signal);
        server.process.wait_for_line("stopping");
        let _still_closed = (signal == Signal::SIGINT).then_some(gate);
        server.process.wait().succeeds();
        assert_eq!(project.value(&format!("select state from tidemark.runs where id = {id}")), state);
    }
}

#[test]
fn a_queued_run_keeps_the_servers_target_and_variables() {
    let project = shop();
    project.write("models/pair.sql", "select {{ var('a') }} as a, {{ var('b') }} as b");
    let server = Server::start(&mut project.command("serve --port 0 --target prod --vars '{a: 1, b: 1}'"));
    assert_eq!(ended(&server, start(&server, "run -s pair --vars '{b: 2}'"))["target"], "prod");
    project.assert_rows("table analytics.pair", json!([[1, 2]]));
}

#[test]
fn a_mistake_in_the_project_fails_the_run_with_its_place() {
    let project = shop();
    let server = project.serve();
    project.write("models/lost.sql", "select *\nfrom {{ ref('ordrs') }}");
    let run = ended(&server, start(&server, "run"));
    assert_eq!(run["state"], "failed");
    assert!(run["error"]["place"].as_str().unwrap().starts_with("models/lost.sql:2"), "{run}");
}
