//! The compare pages.

use serde_json::json;
use tidemark_tests::{Browser, Scratch};

use super::loans;

fn drifted() -> Scratch {
    let project = loans("unique_key='id'", "*");
    project.sql(
        "update public.loans set state = '=<b>lost</b>' where id = 1;
         delete from public.loans where id = 2;
         insert into public.loans select n, 0, 'out', '2025-02-01' from generate_series(101, 160) n",
    );
    project
}

/// A control that has scrolled under the header counts as in view, and the header takes the click.
fn from_the_top(browser: &Browser) -> &Browser {
    browser.settle().script("scrollTo(0, 0)");
    browser
}

#[test]
fn drift_is_found_explored_repaired_and_undone_in_a_browser() {
    let project = drifted();
    let server = project.serve();
    let browser = Browser::open(&server, "/compare");
    browser.sees("Never compared").click_on("loans").sees("Not compared yet").click_on("Compare now");
    browser
        .sees("Drift in 62 keys")
        .sees("A lookback of 48 days on seen_at")
        .sees("1–50 of 62")
        .assert_accessible();
    browser
        .sees_in(".run-button-status", "Found drift")
        .click("[aria-label='Next page']")
        .sees("51–62 of 62");
    from_the_top(&browser).click_on("state").sees_in("#rows del", "out").sees_in("#rows ins", "=<b>lost</b>");
    let old_value = "return getComputedStyle(document.querySelector('#rows del .value')).textDecorationLine";
    assert_eq!(browser.script(old_value), "line-through");
    from_the_top(&browser).click("[aria-label^='2025-03-02']").sees_in("#rows tbody", "extra");
    assert_eq!(browser.texts("#rows tbody tr").len(), 1);

    from_the_top(&browser).click_on("Preview repair").sees("60 keys that the table lacks");
    project.assert_rows("select count(*) from dev.loans", json!([[4]]));
    browser
        .click("dialog input[type=checkbox]")
        .click_on("Repair 62 keys")
        .sees("The table equals a full refresh");
    assert_eq!(
        project.rows("select * from dev.loans order by id"),
        project.rows("select * from public.loans order by id")
    );

    from_the_top(&browser).click_on("Undo repair").click("dialog[open] .primary").sees("Drift in 62 keys");
    project.assert_rows("select count(*) from dev.loans", json!([[4]]));
    assert_eq!(browser.texts("[aria-label=Verdicts] .badge"), ["Drift", "Equal", "Drift"]);
}

#[test]
fn the_export_has_every_row_even_when_only_a_sample_is_kept() {
    let project = drifted();
    project.try_run("compare").exits(1);
    project
        .sql("insert into public.loans select n, 0, 'out', '2025-02-01' from generate_series(1001, 11000) n");
    project.try_run("compare").exits(1);
    let server = project.serve();
    server.get("/compare/loans").has_status(200).says("10,000 of the 10,062 differing rows");
    let kept = server
        .get("/compare/loans/1/rows.csv")
        .has_status(200)
        .says("state (in the table),state (expected)")
        .says("out,'=<b>lost</b>");
    assert_eq!(kept.text().lines().count(), 63);
    assert_eq!(server.get("/compare/loans/2/rows.csv").text().lines().count(), 10_063);
    server.get("/compare/absent").has_status(404);
}

#[test]
fn a_clean_window_does_not_hide_drift_but_a_rebuild_ends_it() {
    let project = drifted();
    project.try_run("compare").exits(1);
    project.run("compare --since 2025-03-10");
    let server = project.serve();
    server.get("/compare").says("tone-bad");
    server.get("/runs").says("Found drift").says("1 node, 1 drifted");
    let overview = server.get("/").says("Drifted tables");
    assert!(!overview.text().contains("Failed runs"));
    project.run("run --full-refresh");
    server.get("/compare").says("Rebuilt since");
}
