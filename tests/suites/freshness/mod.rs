//! Source freshness. Its verdicts are in the cases.

use tidemark_tests::{Browser, Scratch, json};

const SOURCES: &str = "
sources:
  - name: raw
    config:
      loaded_at_field: came
      freshness: {warn_after: {count: 1, period: hour}, error_after: {count: 5, period: hour}}
    tables:
      - name: orders
      - name: payments
      - name: labels
      - {name: rates, config: {freshness: null}}
";

fn project() -> Scratch {
    let model = "select * from {{ source('raw', 'payments') }}";
    let project = Scratch::new(&[("models/sources.yml", SOURCES), ("models/takings.sql", model)]);
    project.sql(
        "create schema raw;
         create table raw.orders as select now() as came;
         create table raw.payments as select unnest(array['2024-01-31 10:00', 'infinity']::timestamp[]) as came;
         create table raw.labels as select 'yesterday'::text as came",
    );
    project
}

#[test]
fn sources_json_has_dbts_fields_whatever_the_time_zone() {
    let project = project();
    project.sql(&format!("alter database \"{}\" set timezone = 'Asia/Seoul'", project.database.name));
    project
        .try_run("source freshness -o out/ages.json")
        .exits(1)
        .says("infinity")
        .says("not a date or a timestamp");
    let artifact = project.read_json("out/ages.json");
    let results = artifact["results"].as_array().unwrap();
    let of = |name: &str| {
        results.iter().find(|result| result["unique_id"] == format!("source.shop.raw.{name}")).unwrap()
    };
    assert_eq!(results.len(), 3);
    assert_eq!(of("payments")["max_loaded_at"], "2024-01-31T10:00:00.000000Z");
    assert_eq!(of("payments")["criteria"]["error_after"], json!({"count": 5, "period": "hour"}));
    assert_eq!([&of("orders")["status"], &of("labels")["status"]], ["pass", "runtime error"]);
}

#[test]
fn the_page_sends_fifty_sources_and_counts_them_all() {
    let tables: Vec<_> = (10..70).map(|number| json!({"name": format!("feed_{number}")})).collect();
    let sources = json!({"sources": [{"name": "raw", "tables": tables}]}).to_string();
    let project = Scratch::new(&[("models/sources.yml", &sources)]);
    let server = project.serve();
    let listed = |path| server.get(path).says(" of 60").text().matches("NoLimit").count();
    // Once for each source, and once among the totals.
    assert_eq!([listed("/freshness"), listed("/freshness?page=1")], [51, 11]);
}

#[test]
fn the_page_checks_now_and_puts_the_worst_first() {
    let project = project();
    let server = project.serve();
    let browser = Browser::open(&server, "/freshness");
    assert_eq!(
        browser.texts(".source .badge"),
        ["Never checked", "Never checked", "Never checked", "No limit set"]
    );
    browser
        .click_on("Check now")
        .sees_in(".sources", "At risk")
        .sees_in(".sources", "takings")
        .sees("not believed");
    assert_eq!(browser.texts(".source .badge"), ["Cannot be read", "Stale", "No limit set", "Fresh"]);
    browser.assert_accessible();

    project.sql("insert into raw.payments values (now() at time zone 'UTC')");
    browser.settle().click_on("Check now").sees("Fresh in 1 of 2 checks").misses("At risk");
    assert_eq!(project.value("select count(*) from tidemark.freshness_checks"), json!(6));
}
