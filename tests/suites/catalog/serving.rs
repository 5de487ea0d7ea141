//! What the server answers, without a browser.

use tidemark_tests::Scratch;

use super::{ORDERS, shop};

#[test]
fn every_kind_of_node_has_a_page_with_its_content() {
    let project = shop();
    let server = project.serve();
    let manifest = project.read_json("target/manifest.json");
    let ids = ["nodes", "sources", "exposures"]
        .into_iter()
        .flat_map(|part| manifest[part].as_object().unwrap().keys());
    for id in ids.map(String::as_str).chain(["macro.shop.cents"]) {
        for tab in ["", "columns", "tests", "code", "runs", "unknown"] {
            let page =
                server.get(&format!("/nodes/{id}?tab={tab}")).has_status(200).says("class=\"tabs\"").text();
            assert!(
                !page.contains("role=\"alert\"") && !page.contains("href=\"javascript"),
                "{id} {tab}: {page}"
            );
        }
    }
    let page = server.get(ORDERS).says("<strong>purchase</strong>").says("<title>orders · Tidemark</title>");
    let policy = page.header("content-security-policy").unwrap();
    assert!(
        policy.contains("default-src 'none'") && policy.contains("script-src 'self' 'nonce-"),
        "{policy}"
    );
}

#[test]
fn an_address_that_names_nothing_is_not_found() {
    let project = Scratch::new(&[("models/a.sql", "select 1 as id")]);
    let server = project.serve();
    for path in
        ["/nowhere", "/nodes/model.shop.b", "/nodes/%FF%00", "/assets/old/tidemark.css", "/project-assets/a"]
    {
        server.get(path).has_status(404);
    }
    let page = server.get("/nodes/%3C%2Fscript%3E%3Cb%3E").has_status(404).text();
    assert!(!page.contains("<b>"), "{page}");
}

#[test]
fn only_files_in_asset_folders_are_served() {
    let project = shop();
    project.write("assets/.private", "hidden");
    std::os::unix::fs::symlink(project.path("dbt_project.yml"), project.path("assets/link.yml")).unwrap();
    let server = project.serve();
    let image = server.get("/project-assets/assets/tables.svg").has_status(200);
    assert_eq!(image.header("content-security-policy"), Some("sandbox"));
    for path in
        ["profiles.yml", "assets/..%2Fdbt_project.yml", "assets/link.yml", "assets/.private", "assets"]
    {
        server.get(&format!("/project-assets/{path}")).has_status(404);
    }
}

#[test]
fn a_taken_port_and_a_broken_project_are_explained() {
    let project = Scratch::new(&[("models/a.sql", "select 1 as id")]);
    let server = project.serve();
    let port = server.address.rsplit(':').next().unwrap();
    project.try_run(&format!("serve --port {port}")).exits(2).says("cannot listen").says("--port");
    project.write("models/a.sql", "select {{ ref('b') }}");
    project.try_run("serve --port 0").exits(2).says("models/a.sql:1");
}

#[test]
fn a_model_without_a_table_lists_the_columns_of_its_sql() {
    let project = Scratch::new(&[("models/a.sql", "select 1 as only_in_sql")]);
    let page = project.serve().get("/nodes/model.shop.a?tab=columns");
    page.says("Not built yet").says("column=only_in_sql");
}
