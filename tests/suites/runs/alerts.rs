//! Alerts, received by a webhook of the test's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use tidemark_tests::{Scratch, Server, Value, json, wait_for, wait_until};

use super::{ended, shop, start};

struct Webhook {
    url: String,
    bodies: Receiver<Value>,
}

impl Webhook {
    /// Gives the `refusals` in turn, as a status with any headers, and then accepts everything.
    fn listen(refusals: &'static [&'static str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/hook/s3cret", listener.local_addr().unwrap());
        let (sender, bodies) = mpsc::channel();
        std::thread::spawn(move || {
            for (stream, status) in listener.incoming().zip(refusals.iter().chain(["200 OK"].iter().cycle()))
            {
                let mut stream = BufReader::new(stream.unwrap());
                let head: Vec<_> =
                    stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let body = serde_json::from_reader(stream.by_ref().take(length.unwrap())).unwrap();
                write!(stream.get_mut(), "HTTP/1.1 {status}\r\ncontent-length: 10\r\n\r\nno_service")
                    .unwrap();
                drop(sender.send(body));
            }
        });
        Self { url, bodies }
    }

    fn next(&self) -> Value {
        wait_for("an alert", || self.bodies.try_recv().ok())
    }

    /// The next alert's changes, as `[kind, subject, recovered]`.
    fn next_changes(&self) -> Value {
        let alert = self.next();
        let changes = alert["changes"].as_array().unwrap().iter();
        changes.map(|change| json!([change["kind"], change["subject"], change["recovered"]])).collect()
    }
}

fn serve(project: &Scratch, webhook: &Webhook, settings: &str) -> Server {
    project.write("tidemark.yml", format!("alerts: [{{name: team, url_env: HOOK, {settings}}}]"));
    Server::start(project.command("serve --port 0").env("HOOK", &webhook.url).env("NO_PROXY", "127.0.0.1"))
}

#[test]
fn a_failure_and_its_recovery_are_each_told_once() {
    let (project, webhook) = (shop(), Webhook::listen(&[]));
    let servers = [serve(&project, &webhook, ""), serve(&project, &webhook, "")];
    project.run("run -s orders");
    project.try_run("run -s broken").exits(1);
    ended(&servers[0], start(&servers[0], "run -s broken"));
    project.sql("update raw.divisor set n = 1");
    project.run("run -s broken");
    let (failure, recovery) = (webhook.next()["text"].to_string(), webhook.next()["text"].to_string());
    assert!(failure.contains("`run -s broken` failed: `broken`"), "{failure}");
    assert!(
        servers.iter().any(|server| failure.contains(&format!("<{}|", server.url("/runs/2")))),
        "{failure}"
    );
    assert!(recovery.contains("succeeds again") && recovery.contains("/runs/4|"), "{recovery}");
    assert_eq!(project.value("select count(*) from tidemark.alerts"), 2);
}

#[test]
fn a_passing_refusal_is_retried_and_a_lasting_one_is_not() {
    let (project, webhook) =
        (shop(), Webhook::listen(&["404 Not Found", "429 Too Many Requests\r\nretry-after: 7200"]));
    let server = serve(&project, &webhook, "format: json");
    project.try_run("run -s +broken").exits(1);
    project.try_run("run -s broken").exits(1);
    assert_eq!([&webhook.next()["run_id"], &webhook.next()["run_id"]], [1, 2]);
    let postponed = "update tidemark.alerts set next_attempt_at = now() where next_attempt_at > now() + interval '1 hour' returning id";
    wait_until("Retry-After to be heeded", || !project.rows(postponed).is_empty());
    assert_eq!(webhook.next()["run_id"], 2);
    wait_until("the page to tell", || server.get("/schedules").text().contains("Delivered"));
    let page = server.get("/schedules").says("Given up").says("404 Not Found no_service");
    assert!(!page.text().contains("s3cret"));
    server.process.output().never_says("s3cret");
}

#[test]
fn a_stale_source_and_drift_are_told_with_their_recovery() {
    let source = "sources: [{name: raw, tables: [{name: events, loaded_at_field: at, freshness: {error_after: {count: 1, period: day}}}]}]";
    let model = "{{ config(materialized='incremental', unique_key='id') }} select * from {{ source('raw', 'events') }}
                 {% if is_incremental() %} where at > (select max(at) from {{ this }}) {% endif %}";
    let (project, webhook) =
        (Scratch::new(&[("models/raw.yml", source), ("models/facts.sql", model)]), Webhook::listen(&[]));
    project
        .sql("create schema raw; create table raw.events as select 1 as id, now() - interval '3 days' as at");
    let _server = serve(&project, &webhook, "format: json, events: [stale_source, drift]");
    project.run("run");
    project.try_run("source freshness").exits(1);
    assert_eq!(webhook.next_changes(), json!([["stale_source", "source.shop.raw.events", false]]));
    project.sql("insert into raw.events values (2, now()), (3, now() - interval '9 days')");
    project.run("source freshness");
    assert_eq!(webhook.next_changes(), json!([["stale_source", "source.shop.raw.events", true]]));
    project.try_run("compare").exits(1);
    assert_eq!(webhook.next_changes(), json!([["drift", "model.shop.facts", false]]));
    project.run("repair");
    assert_eq!(webhook.next_changes(), json!([["drift", "model.shop.facts", true]]));
}
