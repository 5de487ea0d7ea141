//! Every page, route and server function, as each role and as nobody.

use std::collections::{BTreeMap, BTreeSet};

use tidemark_tests::{Request, Scratch, Server, Value, json, repository};

use super::{add_account, cookie, proxied};

/// Each role, lowest first, with what it is the first to reach. A name without a path is a server function.
const ROLES: [(&str, &str); 4] = [
    (
        "viewer",
        "GET /, GET /nodes/:id, GET /lineage, GET /freshness, GET /seeds, GET /seeds/:name, GET /snapshots,
         GET /snapshots/:name, GET /compare, GET /compare/:name, GET /runs, GET /runs/:id, GET /schedules,
         GET /settings, GET /events, GET /project-assets/{*path},
         GET /api/v1/openapi.json, GET /api/v1/runs, GET /api/v1/runs/{id}, GET /api/v1/runs/{id}/nodes,
         GET /api/v1/nodes, GET /api/v1/nodes/{unique_id}, GET /api/v1/freshness, GET /api/v1/comparisons,
         GET /api/v1/comparisons/{name}, GET /api/v1/{*unknown}, POST /api/v1/{*unknown},
         shell_status, read_access, change_password, create_token, revoke_token,
         catalog_overview, catalog_database_trouble, catalog_node, catalog_branch, catalog_search,
         catalog_inherited, catalog_compiled, catalog_history, catalog_storage,
         lineage_selected, lineage_around, trace_column, list_sources, list_seeds, describe_seed,
         list_snapshots, snapshot_overview, snapshot_sizes, list_compared, read_comparisons,
         list_runs, read_run, watch_run, list_schedules",
    ),
    (
        "analyst",
        "GET /api/v1/runs/{id}/log, GET /downloads/seeds/{name}, GET /snapshots/{name}/export.csv,
         GET /compare/{name}/{id}/rows.csv,
         catalog_compiled_with_database, catalog_sample, catalog_plan, seed_rows, read_differing_rows,
         preview_snapshot, last_snapshot_changes, search_snapshot, snapshot_as_of, diff_snapshot,
         check_snapshot, preview_snapshot_mend",
    ),
    (
        "operator",
        "POST /api/v1/runs, POST /api/v1/runs/{id}/cancel, POST /api/v1/runs/{id}/retry,
         POST /api/v1/schedules/{name}/runs, POST /api/v1/seeds/{name}, POST /uploads/seeds,
         start_run, cancel_run, retry_run, run_schedule, stage_seed_version, preview_seed, load_seed,
         mend_snapshot, undo_snapshot, simulate_day",
    ),
    ("admin", "GET /api/v1/routes, add_account, set_role, remove_account"),
];

/// A value that is in the database's rows and nowhere in the project's files.
const ROW_DATA: &str = "pin-4471";

const FILES: [(&str, &str); 5] = [
    ("seeds/rates.csv", "id\n1\n"),
    ("models/miscast.sql", "{{ config(materialized='table') }} select pin::int from cards"),
    (
        "models/facts.sql",
        "{{ config(materialized='incremental', unique_key='pin') }} select * from cards
         {% if is_incremental() %} where false {% endif %}",
    ),
    (
        "snapshots/kept.sql",
        "{% snapshot kept %} {{ config(unique_key='pin', strategy='check', check_cols='all') }}
         select * from cards {% endsnapshot %}",
    ),
    (
        "models/sources.yml",
        "sources: [{name: public, tables: [{name: cards, loaded_at_field: pin::timestamp,
                    freshness: {error_after: {count: 1, period: day}}}]}]",
    ),
];

/// A project in which row data has found its way into every kind of error and report.
fn troubled_project() -> Scratch {
    let project = Scratch::new(&FILES);
    project.sql(&format!("create table cards as select '{ROW_DATA}' as pin, 1 as n"));
    project.try_run("build").exits(1).says(ROW_DATA);
    project.sql(&format!("insert into cards values ('{ROW_DATA}', 2)"));
    for command in ["compare", "snapshot", "source freshness"] {
        project.try_run(command).says(ROW_DATA);
    }
    project
}

/// Everything that the server and the app's router know, by its name in [`ROLES`], with its method and path.
fn everything(server: &Server) -> BTreeMap<String, (String, String)> {
    let source = fs_err::read_to_string(repository().join("app/src/routes.rs")).unwrap();
    let pages = source.split("path!(\"").skip(1).map(|rest| ("GET", rest.split('"').next().unwrap()));
    let routes = server.get("/api/v1/routes").json();
    let routes = routes
        .as_array()
        .unwrap()
        .iter()
        .map(|route| (route["method"].as_str().unwrap(), route["path"].as_str().unwrap()));
    let named = pages.chain(routes).map(|(method, path)| {
        let name = match path.strip_prefix("/api/").filter(|name| !name.contains('/')) {
            Some(function) => function.trim_end_matches(|last: char| last.is_ascii_digit()).to_owned(),
            None => format!("{method} {path}"),
        };
        (name, (method.to_owned(), path.to_owned()))
    });
    named.collect()
}

/// Arguments that every function can read, so that it is the role which decides the answer.
fn arguments(name: &str) -> Value {
    let id = match name {
        "read_run" => json!("1"),
        _ if name.starts_with("catalog") => json!("model.shop.miscast"),
        _ => json!(1),
    };
    json!({
        "id": id, "name": subject(name), "unique_id": "model.shop.facts", "column": "pin", "selector": "facts",
        "text": "pin", "command": "", "current": "", "new": "", "password": "", "role": "viewer", "account": "viewer",
        "label": "", "version": 1, "offset": 0, "state": "", "note": "", "key": "", "moment": "", "from": "", "to": "",
        "page": 0, "token": "", "run": 0, "filter": {}, "slice": {"page": 0},
        "names": ["kept"], "folding": {}, "query": {"level": "debug", "node": "model.shop.miscast"},
        "proposal": {"upload": "", "seed": "rates", "choices": {}},
        "request": {"grouping": "Folder", "limit": 10},
    })
}

fn subject(name: &str) -> &'static str {
    let subjects = [("seed", "rates"), ("snapshot", "kept"), ("compar", "facts"), ("differing", "facts")];
    subjects.into_iter().find(|(word, _)| name.contains(word)).map_or("nobody", |(_, subject)| subject)
}

fn request(server: &Server, name: &str, method: &str, path: &str) -> Request {
    let fill = |segment| match segment {
        ":id" | "{unique_id}" if path.contains("/nodes/") => "model.shop.miscast",
        ":id" | "{id}" => "1",
        ":name" | "{name}" | "{*path}" | "{*unknown}" => subject(name),
        fixed => fixed,
    };
    // The stream of events has no end.
    let method = if path == "/events" { "HEAD" } else { method };
    let request = proxied(server, method, &path.split('/').map(fill).collect::<Vec<_>>().join("/"));
    if method == "POST" { request.json(&arguments(name)) } else { request }
}

#[test]
fn each_route_admits_its_roles_and_no_other() {
    let project = troubled_project();
    for (role, _) in ROLES {
        add_account(&project, role, role);
    }
    let server = project.serve();
    let cookies = ROLES.map(|(role, _)| cookie(&server, role));
    let least_role: BTreeMap<&str, usize> = (ROLES.iter().enumerate())
        .flat_map(|(rank, (_, names))| names.split(',').map(move |name| (name.trim(), rank)))
        .collect();
    let everything = everything(&server);
    let found: BTreeSet<&str> = everything.keys().map(String::as_str).collect();
    let listed: BTreeSet<&str> = least_role.keys().copied().collect();
    let mut faults: Vec<_> = found
        .symmetric_difference(&listed)
        .map(|name| format!("{name}: served or in ROLES, but not both"))
        .collect();

    for name in found.intersection(&listed) {
        let ((method, path), least) = (&everything[*name], least_role[name]);
        let ask = || request(&server, name, method, path);
        let mut expect = |holds: bool, what: &str| faults.extend((!holds).then(|| format!("{name}: {what}")));
        expect([303, 401].contains(&ask().send().status), "admits nobody");
        if method == "POST" {
            let as_admin = || ask().header("cookie", &cookies[3]);
            expect(
                as_admin().header("origin", "https://other.example").send().status == 403,
                "admits another site",
            );
            expect(as_admin().send().status == 403, "admits a cookie without an origin");
        }
        for (rank, (role, _)) in ROLES.iter().enumerate() {
            let answer = ask().header("cookie", &cookies[rank]).header("origin", &server.address).send();
            let is_admitted = ![303, 401, 403].contains(&answer.status);
            let seen = format!("{role} gets {} {:.200}", answer.status, answer.text());
            expect(is_admitted == (rank >= least) && answer.status < 500, &seen);
            expect(rank > 0 || !answer.text().contains(ROW_DATA), "shows a viewer row data");
        }
        if method == "POST" && least >= 2 {
            let action =
                name.rsplit(' ').next().unwrap().replace("{id}", "1").replace("{name}", subject(name));
            let audited = format!(
                "select count(*) from tidemark.audit_log where author = 'admin' and split_part(action, ' ', 1) = '{action}'"
            );
            expect(project.value(&audited) == 1, "is not in the audit log");
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
