//! The lineage graph, in a browser.

use tidemark_tests::{Browser, Key, Scratch, Value, json};

const FILES: [(&str, &str); 5] = [
    ("models/sources.yml", "sources: [{name: raw, tables: [{name: trips}]}]"),
    ("models/staging/stg_trips.sql", "select * from {{ source('raw', 'trips') }}"),
    ("models/staging/stg_<b>.sql", "select 1 as n"),
    ("models/marts/fares.sql", "{{ config(materialized='table') }} select * from {{ ref('stg_trips') }}"),
    ("models/marts/takings.sql", "select sum(cents) from {{ ref('fares') }}"),
];

fn card(id: &str) -> String {
    format!("[data-node='{id}']")
}

fn shows(browser: &Browser, layer: &str, expected: &Value) {
    let names = format!(
        "return [...document.querySelectorAll('{layer} .name')].map(name => name.textContent).sort()"
    );
    browser.wait(&format!("the cards {expected}"), || (browser.script(&names) == *expected).then_some(()));
}

fn view_box(browser: &Browser) -> Vec<f64> {
    let text = browser.script("return document.querySelector('.graph-canvas svg').getAttribute('viewBox')");
    text.as_str().unwrap().split(' ').map(|number| number.parse().unwrap()).collect()
}

#[test]
fn the_graph_is_explored_filtered_built_and_exported() {
    const ALL: &str = ".graph-canvas g:not(.paths) >";
    let project = Scratch::new(&FILES);
    project.sql("create schema raw; create table raw.trips as select 250 as cents");
    let server = project.serve();
    server.get("/lineage").has_status(200).says("data-node=\"model.shop.fares\"");
    let folded = server.get("/lineage?fold=on").says("5 nodes").text();
    assert!(!folded.contains("stg_trips\\\""), "the nodes of a folded folder were sent");
    let browser = Browser::open(&server, "/lineage");
    shows(&browser, &format!("{ALL} g"), &json!(["fares", "raw.trips", "stg_<b>", "stg_trips", "takings"]));

    let fitted = view_box(&browser);
    browser.click("[aria-label='Zoom in']");
    browser.wait("a closer view", || (view_box(&browser)[2] < fitted[2]).then_some(()));
    let closer = view_box(&browser);
    browser.script(
        "const canvas = document.querySelector('.graph-canvas');
         for (const [type, clientX] of [['pointerdown', 500], ['pointermove', 600], ['pointerup', 600]])
           canvas.dispatchEvent(new PointerEvent(type, {clientX, clientY: 400, buttons: 1, bubbles: true}));",
    );
    browser.wait("a moved view", || (view_box(&browser)[0] < closer[0]).then_some(()));
    browser
        .click("[aria-label='Fit to screen']")
        .click(&card("model.shop.fares"))
        .sees_in(".graph-panel", "fares");
    shows(&browser, ".paths", &json!(["fares", "raw.trips", "stg_trips", "takings"]));
    browser.assert_accessible().press(&[Key::Left.into()]).sees_in(".graph-panel h2", "stg_trips");

    browser.fill("[name=select]", "fares").click_on("Filter");
    shows(&browser, &format!("{ALL} g"), &json!(["fares"]));
    browser.click(&card("model.shop.fares")).click_on("Next 1");
    browser.click("[aria-label=Close]").click_on("Build selection");
    browser.wait("the table", || project.try_rows("table dev.fares").ok());
    project
        .assert_rows("select cents, to_regclass('dev.takings') is null from dev.fares", json!([[250, true]]));

    browser.script("const make = URL.createObjectURL; URL.createObjectURL = file => { file.text().then(text => window.saved = text); return make(file) }");
    browser.click_on("Export SVG");
    let saved = "return window.saved && new DOMParser().parseFromString(saved, 'image/svg+xml').querySelectorAll('.node').length";
    browser.wait("the file", || (browser.script(saved) == 2).then_some(()));

    browser.visit("/lineage?fold=on&colour=layer").sees_in(".graph-legend", "staging");
    shows(&browser, &format!("{ALL} g"), &json!(["marts", "raw.trips", "staging"]));
    browser.click(&card("marts")).click_on("Unfold").click(&card("model.shop.takings")).click_on("Open");
    browser.arrives_at("/nodes/model.shop.takings");
    browser.visit("/lineage?select=tagg:x").sees("tagg");
}
