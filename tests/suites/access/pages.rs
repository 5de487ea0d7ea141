//! Signing in and managing the team in Chromium.

use tidemark_tests::{Browser, Scratch, json};

use super::{PASSWORD, add_account, proxied};

#[test]
fn an_admin_adds_a_viewer_who_can_then_only_look() {
    let project = Scratch::new(&[("tidemark.yml", "server: {url: 'https://data.example'}")]);
    add_account(&project, "ada", "admin");
    let server = project.serve();
    let browser = Browser::start(&server.address);
    let sign_in =
        |name| browser.fill("[name=name]", name).fill("[name=password]", PASSWORD).click(".sign-in button");
    browser.visit_plain("/settings").sees("Sign in to Tidemark").assert_accessible();
    sign_in("ada").arrives_at("/settings").sees("You have the admin role");

    browser.fill(".new-account input[type=text]", "bob").fill(".new-account input[type=password]", PASSWORD);
    browser.click_on("Add account").sees("add_account bob as viewer");
    browser
        .fill(".new-token input", "CI")
        .click_on("Create token")
        .sees("not shown again")
        .assert_accessible();
    let bearer = format!("Bearer {}", browser.texts(".code-block code")[0]);
    let use_token = || proxied(&server, "GET", "/api/v1/runs").header("authorization", &bearer).send();
    use_token().has_status(200);
    browser.click_on("Revoke").sees("revoke_token");
    use_token().has_status(401);
    project.assert_rows(
        "select name, role from tidemark.accounts order by 1",
        json!([["ada", "admin"], ["bob", "viewer"]]),
    );

    browser.click_on("Sign out").sees("Sign in to Tidemark");
    sign_in("bob").arrives_at("/");
    browser.visit("/runs").sees("Nothing has run yet").misses("Start run");
    browser.visit("/settings").sees("You have the viewer role").misses("Audit log");
}
