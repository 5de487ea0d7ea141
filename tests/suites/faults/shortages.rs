//! Missing rights, a folder that cannot be written, and too few connections.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tidemark_tests::{Postgres, Process, Scratch, json};

use crate::runs::{ended, start};

const TABLE: &str = "{{ config(materialized='table') }} select 1 as n";
const NOBODY: u32 = 65534;

/// A project whose profile logs in as a new role, which is dropped with it.
struct Restricted {
    project: Scratch,
    role: String,
}

impl Restricted {
    fn new(files: &[(&str, &str)], options: &str) -> Self {
        let project = Scratch::new(files);
        let role = format!("{}_role", project.database.name);
        project.sql(&format!("create role {role} login password 'opensesame' {options}"));
        project.write_profile(&Postgres {
            user: role.clone(),
            password: "opensesame".into(),
            ..project.database.server.clone()
        });
        Self { project, role }
    }
}

impl Drop for Restricted {
    fn drop(&mut self) {
        drop(self.project.try_rows(&format!("drop owned by {0} cascade; drop role {0}", self.role)));
    }
}

#[test]
fn a_role_without_rights_is_told_which_it_lacks() {
    let snapshot = "snapshots: [{name: kept, relation: ref('a'), config: {unique_key: n, strategy: check, check_cols: all}}]";
    let Restricted { project, role } = &Restricted::new(
        &[("models/a.sql", TABLE), ("seeds/b.csv", "n\n1\n"), ("snapshots/kept.yml", snapshot)],
        "",
    );
    project.try_run("build").exits(2).says("permission denied for database").says("hint");

    project.sql(&format!("create schema dev authorization {role}"));
    let output = project.run("build");
    assert_eq!(output.to_string().matches("history is kept").count(), 1, "{output}");
    project.assert_rows("select a.n, b.n, kept.n from dev.a, dev.b, dev.kept", json!([[1, 1, 1]]));
    let server = project.serve();
    let refused = server.request("POST", "/api/v1/runs").json(&json!({"command": "run"})).send();
    refused.has_status(422).says("create schema tidemark authorization");

    project.sql(&format!("create schema tidemark authorization {role}"));
    assert_eq!(ended(&server, start(&server, "build"))["state"], "succeeded");
}

#[test]
fn a_read_only_project_folder_is_named_before_anything_is_built() {
    let project = Scratch::new(&[("models/a.sql", TABLE)]);
    // Root may write anywhere, so it runs a copy of the binary as another user.
    let home = tempfile::tempdir().unwrap();
    let (binary, copy) = (project.command("").get_program().to_owned(), home.path().join("tidemark"));
    fs_err::hard_link(&binary, &copy).or_else(|_| fs_err::copy(&binary, &copy).map(drop)).unwrap();
    let set_mode = |path, mode| fs_err::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    set_mode(home.path(), 0o777);
    set_mode(project.root(), 0o555);
    let run = |arguments: &[&str]| {
        let mut command = Command::new(&copy);
        command.args(arguments).current_dir(project.root()).env("HOME", home.path());
        if nix::unistd::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        Process::spawn(&mut command).wait()
    };
    run(&["run"]).exits(2).says("target").says("permission denied").says("--target-path");
    assert_eq!(project.value("select to_regclass('dev.a')"), json!(null));
    run(&["run", "--target-path", home.path().to_str().unwrap()]).succeeds();
    set_mode(project.root(), 0o700);
}

#[test]
fn a_full_connection_limit_is_named_and_a_tight_one_is_shared() {
    let slow = "{{ config(materialized='table') }} select pg_sleep(0.3)::text as slept";
    let files =
        [("models/a.sql", slow), ("models/b.sql", slow), ("models/c.sql", slow), ("models/d.sql", slow)];
    let Restricted { project, role } = &Restricted::new(&files, "connection limit 0");
    project.sql(&format!("grant create on database {} to {role}", project.database.name));
    project.try_run("run").exits(2).says("too many connections").says("--threads");

    project.sql(&format!("alter role {role} connection limit 2"));
    project.run("run");
    assert_eq!(project.value("select count(*) from tidemark.run_nodes where status = 'success'"), 4);
}

#[test]
fn a_wide_run_does_not_starve_the_pages() {
    let project = Scratch::new(&[]);
    for number in 0..16 {
        project
            .write(&format!("models/m{number}.sql"), "{{ config(materialized='table') }} table public.gate");
    }
    project.sql("create table gate as select 1 as n");
    let (server, gate) = (project.serve(), project.database.connect());
    gate.sql("begin; lock table gate");
    let id = start(&server, "run --threads 16");
    project.wait_for_blocked(16);
    for page in ["/", "/runs", "/runs/1", "/nodes/model.shop.m3", "/healthz"] {
        server.get(page).has_status(200);
    }
    drop(gate);
    assert_eq!(ended(&server, id)["state"], "succeeded");
}

#[test]
fn a_table_is_not_refilled_around_rows_that_a_policy_hides() {
    let Restricted { project, role } = &Restricted::new(&[("models/a.sql", TABLE)], "");
    project.sql(&format!("create schema dev authorization {role}"));
    project.run("run");
    project.sql(
        "create view theirs as table dev.a;
         alter table dev.a enable row level security, force row level security;
         create policy adding on dev.a for insert with check (true)",
    );
    project.try_run("run").exits(1).says("row security may hide old rows of dev.a");
    project.assert_rows("table theirs", json!([[1]]));
}
