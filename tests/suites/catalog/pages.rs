//! The docs pages in Chromium.

use tidemark_tests::{Browser, Key};

use super::{ORDERS, shop};

#[test]
fn the_overview_leads_from_trouble_to_its_rows_and_a_test_clears_it() {
    let project = shop();
    let server = project.serve();
    let browser = Browser::open(&server, "/");
    browser.sees("raw.orders is stale").sees("tidemark build failed").sees("The corner shop");
    browser.sees_in("tr", "models/marts").assert_accessible();

    browser.click_on("not_null on orders.amount_cents").sees("1 failing row").sees_in("td", "Quillon·");
    browser.click_on("Overview").click_on("orders").arrives_at(ORDERS);
    browser.sees("Degraded").sees("raw.orders is upstream and is stale");

    project.sql("update dev.orders set amount_cents = 0");
    browser.click(".page-header .run-button button").sees("Caution").misses("fails on 1 row");
    browser.click_on("Tests").sees("1 of 2 failed").assert_accessible();

    browser.click(".page-header .button.primary").sees("Degraded");
    assert_eq!(project.value("select count(*) from dev.orders where amount_cents is null"), 1);
}

#[test]
fn a_model_shows_its_docs_columns_code_rows_and_runs() {
    let project = shop();
    let server = project.serve();
    let browser = Browser::open(&server, ORDERS);
    browser.sees_in(".prose strong", "purchase").sees("Accounts team").sees("finance").sees("takings");
    assert!(browser.texts(".facts.inline > div").contains(&"Rows\n4".to_owned()));
    browser
        .wait("the image", || (browser.script("return document.images[0].naturalWidth") == 40).then_some(()));
    browser.assert_accessible();

    browser.click_on("Columns").sees("Inherited from raw.orders.buyer").sees("Who placed the order.");
    let rows = browser.texts(".column-row");
    assert!(rows[1].contains("Undocumented") && rows[2].contains("bigint"), "{rows:?}");
    assert!(rows[3].starts_with("discount") && rows[3].contains("Not in the table"), "{rows:?}");
    browser.click_on("amount_cents").sees("stg_orders.amount");
    browser.visit(&format!("{ORDERS}?tab=columns&column=amount_cents")).click(".test-summary button");
    browser.sees("1 failing row").assert_accessible();
    browser.fill("input[type=search]", "key").misses("amount_cents\tbigint").sees("The key.");

    browser.click_on("Data").sees("4 rows");
    assert_eq!(browser.texts("td:nth-child(2)"), ["Ingeborg", "empty", "Quillon·", "NULL"]);
    browser.click_on("Runs").sees("Median time").click_on("Performance").sees("Seq Scan");

    browser.click_on("Code").click_on("Compiled").sees("(amount * 100)::bigint").assert_accessible();
    browser.click("pre a").arrives_at("/nodes/model.shop.stg_orders");
    browser.visit(&format!("{ORDERS}?tab=code")).click_on("cents").arrives_at("/nodes/macro.shop.cents");
    browser.sees("Used by");
}

#[test]
fn the_keyboard_finds_names_columns_and_sql() {
    let project = shop();
    let server = project.serve();
    let browser = Browser::open(&server, "/");
    let search = |keys: &[char], text: &str| browser.press(keys).fill("[role=combobox]", text);
    let enter = [Key::Enter.into()];

    search(&[Key::Control.into(), 'k'], "orders").press(&enter).arrives_at(ORDERS);
    browser.sees_in(".tree [aria-current]", "orders");
    search(&['/'], "discount").sees_in("[aria-selected=true]", "column").assert_accessible();
    browser.press(&enter).arrives_at(&format!("{ORDERS}?tab=columns&column=discount"));
    search(&['/'], "loaded at").sees_in("[role=option]", "loaded_at").press(&enter);
    browser.arrives_at("/nodes/model.shop.stg_orders?tab=columns&column=loaded_at");
    search(&['/'], "refunds").press(&enter).arrives_at(&format!("{ORDERS}?tab=code"));
    search(&['/'], "upload").press(&enter).arrives_at("/seeds");

    search(&['/'], "ordres").sees_in("[role=option]", "stg_orders").press(&[Key::Up.into()]);
    browser.find("[role=option]:last-child[aria-selected=true]");
    browser
        .fill("[role=combobox]", "zebra")
        .sees("Nothing matches")
        .press(&[Key::Escape.into()])
        .misses("Nothing matches");
}

#[test]
fn the_tree_and_the_theme_work_on_a_phone() {
    let project = shop();
    let server = project.serve();
    let browser = Browser::open(&server, "/");
    browser.use_phone().assert_accessible().click_on("Menu").sees_in(".tree-row:has(.tone-bad)", "marts");
    browser.click("[aria-label='Dark theme']").click(".tree .segmented button:nth-child(2)");
    browser.sees_in(".tree", "dev").click(".tree-row").click(&format!(".tree a[href='{ORDERS}']"));
    browser.arrives_at(ORDERS).misses("Schemas").assert_accessible();

    browser.visit(&format!("{ORDERS}?tab=columns"));
    assert_eq!(browser.script("return getComputedStyle(document.documentElement).colorScheme"), "dark");
    browser.assert_accessible();
}
