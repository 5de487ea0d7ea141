//! `docs generate` and `docs serve`.

use tidemark_tests::{Browser, Key, Process, Scratch, Server, json};

use super::shop;

#[test]
fn the_catalog_has_each_built_relation_with_its_columns() {
    let project = shop();
    project.write("models/unbuilt.sql", "select 1 as id");
    project.sql("comment on column dev.orders.buyer is 'Noted by hand'");
    project.run("docs generate");
    let catalog = project.read_json("target/catalog.json");
    let names = |part: &str| {
        catalog[part].as_object().unwrap().keys().cloned().collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(json!(names("nodes")), json!(["model.shop.orders", "model.shop.stg_orders"]));
    assert_eq!(json!(names("sources")), json!(["source.shop.raw.orders"]));
    assert_eq!(catalog["nodes"]["model.shop.stg_orders"]["metadata"]["type"], "VIEW");
    assert_eq!(
        catalog["nodes"]["model.shop.orders"]["columns"]["buyer"],
        json!({"type": "text", "index": 2, "name": "buyer", "comment": "Noted by hand"})
    );
    let manifest = project.read_json("target/manifest.json");
    assert_eq!(manifest["nodes"]["model.shop.unbuilt"]["compiled_code"], "select 1 as id");

    project.run("docs generate --select stg_orders");
    assert_eq!(project.read_json("target/catalog.json")["nodes"].as_object().unwrap().len(), 1);
}

#[test]
fn the_site_holds_no_rows_and_no_secrets() {
    let project = shop();
    project.write(
        "models/first_buyer.sql",
        "{% if execute %}select '{{ run_query('select buyer from raw.orders where id = 1')[0][0] }}'{% endif %}",
    );
    project.write("models/pasted.sql", "select 'tulip<4471' as token");
    Process::spawn(project.command("docs generate").env("DBT_ENV_SECRET_TOKEN", "tulip<4471"))
        .wait()
        .succeeds();
    assert!(project.read("target/manifest.json").contains("Ingeborg"));
    let data = ["site", "nodes-0", "columns"]
        .map(|name| project.read(&format!("target/site/data/{name}.json")))
        .concat();
    assert!(data.contains("first_buyer") && data.contains("as token"));
    assert!(!data.contains("Ingeborg") && !data.contains("tulip"), "{data}");
}

#[test]
fn a_failure_keeps_the_last_site_and_no_database_is_needed_on_request() {
    let project = Scratch::new(&[("models/a.sql", "select 1 as kept")]);
    project.try_run("docs serve --port 0").exits(2).says("docs generate");
    project.run("docs generate");
    project.write("models/a.sql", "{% if execute %}{{ exceptions.raise_compiler_error('no') }}{% endif %}");
    project.try_run("docs generate").exits(2).says("models/a.sql").says("no docs were written");
    assert!(project.read("target/site/data/site.json").contains("as kept"));

    project.write("models/a.sql", "select 1 as offline");
    project.write(
        "profiles.yml",
        project.read("profiles.yml").replace(&project.database.name, "no_such_database"),
    );
    project.try_run("docs generate").exits(2).says("--empty-catalog");
    project.run("docs generate --empty-catalog --no-compile");
    assert!(project.read("target/site/data/site.json").contains("as offline"));
}

#[test]
fn the_site_has_search_and_lineage_from_a_host_and_from_one_file() {
    let project = shop();
    project.run("docs generate --static");
    let server = Server::start(&mut project.command("docs serve --port 0"));
    server.request("GET", "/").header("host", "elsewhere.example").send().has_status(403);
    server.get("/..%2Fmanifest.json").has_status(404);

    let browser = Browser::open(&server, "/");
    browser.sees("The corner shop").misses("Needs attention").assert_accessible();
    browser.press(&['/']).fill("[role=combobox]", "purchase").press(&[Key::Enter.into()]);
    browser.arrives_at("/?node=model.shop.orders").sees_in(".prose", "One row for each").misses("Degraded");
    browser
        .wait("the image", || (browser.script("return document.images[0].naturalWidth") == 40).then_some(()));
    browser.click_on("Columns").sees("bigint").sees("Inherited from raw.orders.buyer");
    browser.click_on("amount_cents").sees_in(".column-trees", "raw.orders.amount");
    browser.click_on("raw.orders.amount").sees_in(".column-trees", "orders.amount_cents");
    browser.press(&['/']).fill("[role=combobox]", "loaded at").sees_in("[role=option]", "loaded_at");
    browser.visit("/?node=model.shop.orders");
    browser.click_on("Code").click_on("Compiled").sees("(amount * 100)::bigint");
    browser.click_on("Lineage").sees_in("main", "takings").assert_accessible();
    let elsewhere = "return performance.getEntriesByType('resource').filter(e => !e.name.startsWith(location.origin)).length";
    assert_eq!(browser.script(elsewhere), 0);
    drop(browser);

    let from_disk = Browser::start(&format!("file://{}", project.path("target").display()));
    from_disk
        .visit("/static_index.html?node=model.shop.stg_orders")
        .click_on("Code")
        .sees("source('raw', 'orders')");
}
