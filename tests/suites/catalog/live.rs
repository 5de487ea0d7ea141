//! Open pages follow the project's files and the database.

use tidemark_tests::{Browser, Scratch, wait_until};

use super::{ORDERS, shop};

#[test]
fn an_edit_updates_the_page_and_a_broken_file_leaves_the_docs_up() {
    let project = shop();
    let server = project.serve();
    let browser = Browser::open(&server, &format!("{ORDERS}?tab=code"));

    project.write("models/marts/orders.sql", "select 'edited' as id from {{ ref('stg_orders') }}");
    browser.sees("'edited'");

    project.write("models/marts/orders.sql", "select 1\nfrom {{ ref('stg_ordrs') }}");
    browser.sees("models/marts/orders.sql:2").sees("did you mean").sees("'edited'").assert_accessible();
    server.get(ORDERS).has_status(200).says("The project has 1 error");

    project.write("models/marts/orders.sql", "select 'mended' as id");
    project.write("models/fresh/arrival.sql", "select 1 as id");
    browser.sees("'mended'").misses("did you mean").sees_in(".tree", "fresh");
}

#[test]
fn a_folder_made_after_the_start_is_followed() {
    let project = Scratch::new(&[("models/a.sql", "select 1 as id")]);
    let server = project.serve();
    let page = || server.get("/nodes/analysis.shop.late?tab=code").text();
    for word in ["earlier_text", "later_text"] {
        project.write("analyses/deep/late.sql", format!("select 1 as {word}"));
        wait_until(word, || page().contains(word));
    }
    project.remove("analyses/deep/late.sql");
    wait_until("the node to go", || server.get("/nodes/analysis.shop.late").status == 404);
}

#[test]
fn docs_outlast_the_database() {
    let project = shop();
    let (admin, name) = (project.database.server.connect("postgres"), &project.database.name);
    admin.sql(&format!("alter database \"{name}\" allow_connections false"));
    let server = project.serve();
    let browser = Browser::open(&server, &format!("{ORDERS}?tab=columns"));
    browser.sees("The database cannot be read").sees("The key.").misses("bigint").misses("Not in the table");
    browser.click_on("Code").click_on("Compiled").sees("(amount * 100)::bigint");
    server.get("/").has_status(200).says("The corner shop");

    admin.sql(&format!("alter database \"{name}\" allow_connections true"));
    browser.click_on("Columns").misses("The database cannot be read").sees("bigint");
}

#[test]
fn a_locked_table_does_not_hold_its_page_up() {
    let project = shop();
    let server = project.serve();
    project.sql("begin; lock table dev.orders");
    server.get(&format!("{ORDERS}?tab=columns")).has_status(200).says("bigint");
    project.sql("rollback");
}
