use tidemark_tests::{Browser, json};

use super::{BY_TIME, assert_sound, change_members, dump, inherit_faults, members};

#[test]
fn a_snapshot_is_previewed_run_explored_and_undone() {
    let project = members(BY_TIME);
    let server = project.serve();
    let browser = Browser::open(&server, "/snapshots");
    browser.sees("Never").click_on("history").sees("No history yet");
    browser.click_on("Run snapshot").sees("Recorded rows");
    let first = dump(&project);

    change_members(&project);
    project.sql("update members set plan = 'silent' where id = 3");
    browser.click_on("Preview").sees("What a run would record").sees_in("tr.changed ins", "family");
    browser.sees("Values changed while updated_at did not: 1 key").assert_accessible();
    assert_eq!(dump(&project), first);

    browser.click_on("Run snapshot").sees("Recorded rows").sees_in("tr.changed ins", "family");
    project.assert_rows("select count(*), count(dbt_valid_to) from dev.history", json!([[5, 2]]));
    browser.wait("the new size", || {
        browser.texts(".facts > div").contains(&"Versions\n5".to_owned()).then_some(())
    });
    browser.click(".snapshot-counts a:last-child").sees_in("tr.removed", "basic").misses("family");

    browser.click_on("History").fill("form[role=search] input", "1").click_on("Find").sees("2 versions");
    browser.sees_in("tr.changed del", "basic").assert_accessible();
    browser
        .click(".timeline-bar a")
        .sees("3 rows as of 2025-01-01")
        .sees("Point-in-time join")
        .misses("family");
    let export = |browser: &Browser| {
        let href = browser.script("return document.querySelector('a[href*=export]').getAttribute('href')");
        server.get(href.as_str().unwrap()).has_status(200)
    };
    export(&browser).says("2,basic,2025-01-01");
    browser.click_on("Between").fill(".snapshot-form input", "2025-01-15").click_on("Show changes");
    browser.sees("From 2025-01-15 to now").sees_in("tr.added", "=1+1");
    export(&browser).says("deleted,2,,basic,");

    browser.click_on("Last run").click_on("Undo this run").click_on("Undo the run").sees("Undone: 1 new");
    assert_eq!(dump(&project), first);
}

#[test]
fn an_inherited_history_is_checked_and_mended() {
    let project = members(BY_TIME);
    inherit_faults(&project);
    let server = project.serve();
    let browser = Browser::open(&server, "/snapshots");
    browser.sees("Not checked").click_on("Check integrity").sees("Needs mending").assert_accessible();
    browser.visit("/snapshots/history?tab=integrity").sees("More than one open version: 2 keys");
    browser.sees("What mending would do").click_on("Mend 8 versions").sees("The history is sound");
    assert_sound(&project, "history");
}

#[test]
fn pages_arrive_with_their_content() {
    let project = members(BY_TIME);
    project.run("snapshot");
    let server = project.serve();
    server.get("/snapshots").has_status(200).says("timestamp").says("3 new");
    server.get("/snapshots/history?tab=history&key=3").has_status(200).says("plus");
    server.get("/snapshots/unknown").has_status(404);
    server.get("/snapshots/history/export.csv?at=soon").has_status(422).says("not a moment");
}
