//! A hub that is busy, or whose replies are faulty.

use serde_json::json;
use tidemark_tests::{Process, Scratch};

use super::registry::{Registry, archive, installed, package_archive};

const INDEX: &str = "/api/v1/acme/kit.json";

fn published() -> (Registry, Scratch) {
    let registry = Registry::start();
    registry.publish("kit", "1.0.0", &json!([]));
    (registry, Scratch::new(&[("packages.yml", "packages: [{package: acme/kit, version: '>=1.0.0'}]")]))
}

#[test]
fn a_refusal_an_empty_reply_and_a_damaged_archive_are_each_tried_again() {
    let (registry, project) = published();
    registry.fail_once(INDEX, "503 Service Unavailable", "");
    registry.fail_once(INDEX, "200 OK", "");
    registry.fail_once(INDEX, "200 OK", "null");
    let mut damaged = package_archive("kit", "6.6.6");
    let checksum = damaged.len() - 8;
    damaged[checksum] ^= 1;
    registry.fail_once("/kit/tar.gz/1.0.0", "200 OK", damaged);
    registry.run(&project, "deps").succeeds();
    assert_eq!(installed(&project, "kit"), "1.0.0");
}

#[test]
fn a_long_wait_is_named_and_the_hubs_password_is_not() {
    let (registry, project) = published();
    registry.fail_once(INDEX, "429 Too Many Requests\r\nretry-after: 3600", "");
    let mut command = project.command("deps");
    command
        .env("DBT_PACKAGE_HUB_URL", registry.address.replace("//", "//ci:iris-7731@"))
        .env("NO_PROXY", "127.0.0.1");
    Process::spawn(&mut command).wait().exits(2).says("try again in 3600 s").never_says("iris-7731");
}

#[test]
fn a_faulty_release_matters_only_when_it_is_chosen() {
    let (registry, project) = published();
    registry.edit("acme/kit", |package| package["versions"]["0.1.0"] = json!({}));
    registry.run(&project, "deps").succeeds();
    registry.edit("acme/kit", |package| package["versions"]["1.1.0"] = json!({}));
    registry.run(&project, "deps --upgrade").exits(2).says("where `acme/kit` 1.1.0 is");
}

#[test]
fn a_hard_link_in_an_archive_becomes_a_file() {
    let (registry, project) = published();
    let files = [
        ("kit/dbt_project.yml", "name: kit"),
        ("kit/models/a.sql", "select 1"),
        ("kit/models/b.sql", "=> kit/models/a.sql"),
    ];
    registry.put("/kit/tar.gz/1.0.0", archive(&files));
    registry.run(&project, "deps").succeeds();
    assert_eq!(project.read("dbt_packages/kit/models/b.sql"), "select 1");
}
