//! `/api/v1`, and what surrounds every request.

use std::collections::BTreeSet;

use tidemark_tests::{Scratch, Server, Value, json};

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
    let offered: BTreeSet<_> = (routes.as_array().unwrap().iter())
        .map(|route| format!("{} {}", route["method"].as_str().unwrap(), route["path"].as_str().unwrap()))
        .filter(|route| {
            route.contains(" /api/v1/")
                && !["{*unknown}", "/routes", "openapi.json"].iter().any(|end| route.ends_with(end))
        })
        .collect();
    assert_eq!(described, offered);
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

#[test]
fn nodes_freshness_and_comparisons_are_read() {
    let source = "sources: [{name: public, tables: [{name: events, loaded_at_field: at, freshness: {warn_after: {count: 1, period: hour}}}]}]";
    let model = "{{ config(materialized='incremental', unique_key='id') }} select * from {{ source('public', 'events') }}
                 {% if is_incremental() %} where false {% endif %}";
    let project = Scratch::new(&[
        ("models/sources.yml", source),
        ("models/facts.sql", model),
        ("models/other.sql", "select 1"),
    ]);
    project.sql("create table events as select 1 as id, now() - interval '1 day' as at");
    let server = project.serve();
    assert_eq!(server.get("/api/v1/freshness").json()[0]["standing"], "never_checked");
    ended(&server, start(&server, "run"));
    project.sql("update events set id = 2");
    ended(&server, start(&server, "source freshness"));
    ended(&server, start(&server, "compare"));

    assert_eq!(server.get("/api/v1/nodes?select=%2Bfacts").json().as_array().unwrap().len(), 2);
    let node = server.get("/api/v1/nodes/model.shop.facts").json();
    assert!(
        node["last_result"]["status"] == "success"
            && node["depends_on"] == json!(["source.shop.public.events"]),
        "{node}"
    );
    let source = server.get("/api/v1/freshness").json();
    assert!(
        source[0]["standing"] == "late" && source[0]["at_risk"] == json!(["model.shop.facts"]),
        "{source}"
    );
    let comparison = server.get("/api/v1/comparisons/facts").json();
    assert_eq!(
        comparison["latest"]["drift"],
        json!({"missing": 1, "changed": 0, "extra": 1, "duplicated": 0})
    );
    assert_eq!(server.get("/api/v1/comparisons").json(), json!([comparison]));
}

#[test]
fn a_seed_is_uploaded_once_it_is_unambiguous() {
    let project = Scratch::new(&[]);
    let server = project.serve();
    let upload = |query: &str| {
        server
            .request("POST", &format!("/api/v1/seeds/{query}"))
            .body("text/csv", "code;day\n007;03/04/2025\n")
            .send()
    };
    upload("days").has_status(422).says("setting.date_order=day-first");
    upload("..%2Fdays?setting.date_order=day-first").has_status(422);
    assert_eq!(
        upload("days?setting.date_order=day-first&dry_run=true").has_status(200).json()["loaded"],
        false
    );
    assert!(!project.path("seeds").exists());

    assert_eq!(upload("days?setting.date_order=day-first&note=first").has_status(200).json()["version"], 1);
    project.assert_rows("table dev.days", json!([["007", "2025-04-03"]]));
    server.get("/api/v1/nodes/seed.shop.days").has_status(200);
}
