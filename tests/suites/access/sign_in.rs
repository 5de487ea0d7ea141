//! Sessions and tokens, from their making to their end.

use tidemark_tests::{Scratch, Server, json};

use super::{PASSWORD, add_account, cookie, proxied, sign_in, user_command};

fn team() -> (Scratch, Server) {
    let project =
        Scratch::new(&[("models/a.sql", "{{ config(materialized='table') }} select pin::int from cards")]);
    project.sql("create table cards as select 'pin-4471' as pin");
    add_account(&project, "Ada", "operator");
    let server = project.serve();
    (project, server)
}

fn status_with(server: &Server, header: &str, value: &str) -> u16 {
    proxied(server, "GET", "/api/v1/runs").header(header, value).send().status
}

#[test]
fn loopback_needs_no_account_and_a_proxy_does() {
    let project = Scratch::new(&[]);
    let server = project.serve();
    server.get("/runs").has_status(200);
    server.request("GET", "/runs").header("host", "rebound.example").send().has_status(403);
    let turned_away = proxied(&server, "GET", "/runs?state=failed").send().has_status(303);
    assert_eq!(turned_away.header("location"), Some("/signin?next=%2Fruns%3Fstate%3Dfailed"));
    server.request("GET", "/api/v1/runs").header("authorization", "Bearer tdm_wrong").send().has_status(401);
    proxied(&server, "GET", "/healthz").send().has_status(200);
    sign_in(&server, "ada", PASSWORD).has_status(401).says("tidemark user add");
}

#[test]
fn a_session_ends_by_sign_out_age_a_new_password_or_removal() {
    let (project, server) = team();
    let sign_out = |cookie: &str| {
        proxied(&server, "POST", "/signout")
            .header("cookie", cookie)
            .header("origin", &server.address)
            .form(&[])
            .send()
    };
    let endings: [&dyn Fn(&str); 4] = [
        &|cookie| drop(sign_out(cookie).has_status(303)),
        &|_| project.sql("update tidemark.credentials set expires_at = now()"),
        &|_| drop(user_command(&project, "password ada", PASSWORD).succeeds()),
        &|_| drop(project.run("user remove ada")),
    ];
    for end in endings {
        let cookie = cookie(&server, " ADA ");
        assert_eq!(status_with(&server, "cookie", &cookie), 200);
        end(&cookie);
        assert_eq!(status_with(&server, "cookie", &cookie), 401);
    }
}

#[test]
fn sign_in_is_throttled_and_leads_only_to_this_site() {
    let (project, server) = team();
    for (next, destination) in
        [("/runs?q=a", "/runs?q=a"), ("//other.example", "/"), ("/\\other.example", "/")]
    {
        let request = proxied(&server, "POST", "/signin").header("x-forwarded-proto", "https");
        let answer = request.form(&[("name", "ada"), ("password", PASSWORD), ("next", next)]).send();
        assert_eq!(answer.header("location"), Some(destination));
        assert!(answer.header("set-cookie").unwrap().ends_with("HttpOnly; SameSite=Lax; Secure"));
    }
    for _ in 0..5 {
        sign_in(&server, "ada", "a wrong guess").has_status(401);
    }
    assert!(sign_in(&server, "ada", PASSWORD).has_status(429).header("retry-after").is_some());
    project.sql("update tidemark.sign_in_attempts set since = since - interval '5 minutes'");
    sign_in(&server, "ada", PASSWORD).has_status(303);
    assert!(!sign_in(&server, "\"><b>", "x").has_status(401).text().contains("\"><b>"));
}

#[test]
fn a_strangers_guesses_do_not_lock_out_a_browser_that_has_signed_in() {
    let (project, server) = team();
    let first = sign_in(&server, "ada", PASSWORD).has_status(303);
    let cookies = first.headers.get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap());
    let mark =
        cookies.filter_map(|cookie| cookie.split(';').next()).find(|cookie| cookie.contains("_browser="));
    let (mark, forged) = (mark.unwrap(), "tidemark_browser=00");
    let status = |cookie: &str, password| {
        let request = proxied(&server, "POST", "/signin").header("cookie", cookie);
        request.form(&[("name", "ada"), ("password", password)]).send().status
    };
    let guess_five_times = |cookie| assert_eq!([(); 5].map(|()| status(cookie, "a wrong guess")), [401; 5]);

    guess_five_times(forged);
    assert_eq!([status(mark, PASSWORD), status(forged, PASSWORD)], [303, 429]);
    guess_five_times(mark);
    assert_eq!(status(mark, PASSWORD), 429);
    user_command(&project, "password ada", PASSWORD).succeeds();
    assert_eq!(status(mark, PASSWORD), 303);
}

#[test]
fn only_an_admin_may_pass_free_text_as_a_variable() {
    let (project, server) = team();
    let bearer = format!("Bearer {}", project.run("user token ada --label CI").stdout.trim());
    let start = |command: &str| {
        let request = proxied(&server, "POST", "/api/v1/runs").header("authorization", &bearer);
        request.json(&json!({"command": command})).send()
    };
    let with_sql = "run --vars '{since: 1 or true}'";
    start(with_sql).has_status(422).says("`since`").says("admin role");
    start("run --vars '{since: 2025-03-01}'").has_status(202);
    project.run("user role ada admin");
    start(with_sql).has_status(202);
}

#[test]
fn a_token_is_kept_hashed_and_follows_its_accounts_role() {
    let (project, server) = team();
    let token = project.run("user token ada --label CI").stdout.trim().to_owned();
    let kept =
        project.value("select concat(a, c) from tidemark.accounts a, tidemark.credentials c").to_string();
    assert!(kept.contains("$argon2id$") && !kept.contains(&token[4..]) && !kept.contains(PASSWORD), "{kept}");
    let ask =
        |method, path| proxied(&server, method, path).header("authorization", &format!("Bearer {token}"));
    let start = || ask("POST", "/api/v1/runs").json(&json!({"command": "run"})).send();
    assert_eq!(start().has_status(202).json()["author"], "ada");
    crate::runs::ended(&server, 1);
    ask("GET", "/runs/1").send().says("pin-4471");

    project.run("user role ada viewer");
    start().has_status(403).says("operator");
    for path in
        ["/", "/runs", "/runs/1?node=model.shop.a&tab=log", "/nodes/model.shop.a", "/api/v1/runs/1/nodes"]
    {
        assert!(
            !ask("GET", path).send().has_status(200).text().contains("pin-4471"),
            "{path} shows a viewer row data"
        );
    }
    project.assert_rows(
        "select action, status from tidemark.audit_log where author = 'ada' order by at",
        json!([["/api/v1/runs run", 202], ["/api/v1/runs", 403]]),
    );
    project.run("user list").says("1: CI");
    project.run("user revoke 1");
    assert_eq!(status_with(&server, "authorization", &format!("Bearer {token}")), 401);
}

#[test]
fn the_user_command_names_what_is_wrong() {
    let project = Scratch::new(&[]);
    add_account(&project, "ada", "admin");
    user_command(&project, "add ADA", PASSWORD).exits(2).says("already exists");
    user_command(&project, "add bob", "short").exits(2).says("8 to 1024");
    user_command(&project, "add 'b b'", PASSWORD).exits(2).says("letters, digits");
    project.try_run("user add bob").exits(2).says("standard input");
    project.try_run("user role adda viewer").exits(2).says("did you mean `ada`");
    project.try_run("user role ada boss").exits(2).says("viewer, analyst, operator or admin");
    project.assert_rows("select name, role from tidemark.accounts", json!([["ada", "admin"]]));
}
