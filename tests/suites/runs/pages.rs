//! The runs and schedules pages in Chromium.

use tidemark_tests::{Browser, json};

use super::{close_gate, shop};

#[test]
fn a_run_is_started_followed_cancelled_and_retried() {
    let project = shop();
    let (server, gate) = (project.serve(), close_gate(&project));
    let browser = Browser::open(&server, "/runs");
    browser
        .sees("Nothing has run yet")
        .fill(".run-form input", "orders+")
        .sees("tidemark build --select orders+");
    browser.click_on("Start run").arrives_at("/runs/1").sees("Running").sees("division by zero");
    project.wait_for_blocked(1);

    // The run does not belong to the page that started it.
    browser.visit("/runs").click_on("#1").click_on("Cancel").sees("Cancelled by");
    browser.click_on("broken").sees_in(".run-node", "raw.divisor").assert_accessible();
    browser.click_on("Log").sees_in(".run-log", "reading orders");
    browser.fill(".run-search", "division").misses("reading orders").sees_in(".run-log", "division by zero");

    drop(gate);
    project.sql("update raw.divisor set n = 1");
    browser.visit("/runs/1").sees_in(".gantt", "slow");
    browser.click_on("Retry failed").arrives_at("/runs/2").sees("Succeeded").sees("Critical path");
    assert_eq!(browser.texts(".gantt-bar").len(), 3);
    project.assert_rows("select (select count(*) from dev.slow), count(*) from dev.after", json!([[3, 3]]));
    browser.visit("/runs").assert_accessible().click_on("Failed").sees("No run matches");
}

#[test]
fn a_schedule_shows_its_next_run_and_runs_now() {
    let project = shop();
    let schedule =
        "{name: leap, cron: '0 2 29 2 *', time_zone: Asia/Tokyo, commands: [run -s orders, run -s slow]}";
    project.write("tidemark.yml", format!("schedules: [{schedule}]"));
    let server = project.serve();
    let browser = Browser::open(&server, "/schedules");
    browser.sees("02-28 17:00:00 UTC").sees("Never").click_on("Run now");
    browser.wait("both commands", || (browser.texts(".schedule-marks .tone-good").len() == 2).then_some(()));
    browser.assert_accessible().click_on("All runs").sees("run -s slow");
    assert_eq!(project.value("select count(*) from dev.slow"), 3);
}
