//! `/api/v1`, and what surrounds every request.

use std::collections::BTreeSet;

use tidemark_tests::{Server, Value, json};

use super::{ended, post, shop, start};

#[test]
fn a_run_is_started_watched_and_retried() {
    let project = shop();
    let server = project.serve();
    assert_eq!(server.get("/api/v1/runs").json(), json!([]));
    let id = start(&server, "run");
    assert_eq!(
        ended(&server, id)["nodes"],
        json!({"planned": 4, "finished": 4, "failed": 1, "warned": 0, "skipped": 1})
    );
    let nodes = server.get(&format!("/api/v1/runs/{id}/nodes")).json();
    assert_eq!(nodes[0]["unique_id"], "model.shop.broken");
    assert!(nodes[0]["error"]["message"].as_str().unwrap().contains("division by zero"), "{nodes}");
    server.get(&format!("/api/v1/runs/{id}/log")).says("reading orders");

    project.sql("update raw.divisor set n = 1");
    let retry = post(&server, &format!("/api/v1/runs/{id}/retry"));
    assert_eq!(ended(&server, retry)["state"], "succeeded");
    project.assert_rows(
        &format!("select name from tidemark.run_nodes where run_id = {retry} order by 1"),
        json!([["after"], ["broken"]]),
    );
    assert_eq!(server.get("/api/v1/runs?state=failed").json().as_array().unwrap().len(), 1);
    assert_eq!(server.get("/api/v1/runs?limit=1").json()[0]["retry_of"], id);
}

#[test]
fn every_refusal_is_json_that_names_its_cause() {
    let project = shop();
    let server = project.serve();
    let start = |body: Value| server.request("POST", "/api/v1/runs").json(&body).send();
    for (answer, status, cause) in [
        (start(json!({"command": "run --project-dir elsewhere"})), 422, "--project-dir"),
        (start(json!({"command": "clean"})), 422, "does not run"),
        (start(json!({"command": "run --selcet a"})), 422, "--selcet"),
        (start(json!({"comand": "run"})), 422, "comand"),
        (start(json!({"command": "x".repeat(200_000)})), 422, "at most"),
        (server.request("POST", "/api/v1/runs").body("application/json", "{").send(), 400, "JSON"),
        (server.get("/api/v1/runs/7"), 404, "no run 7"),
        (server.get("/api/v1/runs/seven"), 400, "seven"),
        (server.get("/api/v1/runs?state=odd"), 400, "odd"),
        (server.get("/api/v1/nothing"), 404, "no such request"),
    ] {
        let error = answer.has_status(status).json();
        assert!(error["error"]["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(server.get("/api/v1/runs").json(), json!([]));
}

#[test]
fn the_description_covers_every_route() {
    let project = shop();
    let server = project.serve();
    let description = server.get("/api/v1/openapi.json").json();
    let paths = description["paths"].as_object().unwrap().iter();
    let described: BTreeSet<_> = paths
        .flat_map(|(path, methods)| {
            methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
        })
        .collect();
    let routes = server.get("/api/v1/routes").json();
    let served: BTreeSet<_> = (routes.as_array().unwrap().iter())
        .map(|route| format!("{} {}", route["method"].as_str().unwrap(), route["path"].as_str().unwrap()))
        .filter(|route| {
            route.contains(" /api/v1/")
                && !["{*unknown}", "/routes", "openapi.json"].iter().any(|end| route.ends_with(end))
        })
        .collect();
    assert_eq!(described, served);
    for reference in description.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(description["components"]["schemas"][name].is_object(), "{name} is not defined");
    }
}

#[test]
fn requests_are_logged_as_json_and_bounded_in_time() {
    let project = shop();
    project.write("tidemark.yml", "server: {request_seconds: 1}");
    project.run("run -s orders");
    let mut server = Server::start(&mut project.command("serve --port 0 --log-format json"));
    assert_eq!(
        server.get("/healthz?key=private").has_status(200).json(),
        json!({"database": "ok", "project": "ok"})
    );
    let line: Value = serde_json::from_str(&server.process.wait_for_line("/healthz")).unwrap();
    assert!(line["status"] == 200 && line["path"] == "/healthz" && line["timestamp"].is_string(), "{line}");

    project.sql("begin; lock table tidemark.runs");
    server.get("/api/v1/runs").has_status(504).says("request_seconds");
}
