use serde_json::json;
use tidemark_tests::Scratch;

use super::registry::{Registry, installed};

const KIT_RANGE: &str = "packages:\n  - package: acme/kit\n    version: ['>=1.0.0', '<2.0.0']\n";

fn registry() -> Registry {
    let registry = Registry::start();
    for version in ["0.9.0", "0.10.0", "1.0.0"] {
        registry.publish("dates", version, &json!([]));
    }
    for version in ["1.0.0", "1.2.0", "1.3.0-rc1", "2.0.0"] {
        registry.publish(
            "kit",
            version,
            &json!([{"package": "acme/dates", "version": [">=0.9.0", "<1.0.0"]}]),
        );
    }
    registry
}

#[test]
fn installs_the_newest_allowed_versions_and_what_they_need() {
    let model = "select '{{ kit.version() }} {{ dates.version() }}'::text as versions";
    let project = Scratch::new(&[("packages.yml", KIT_RANGE), ("models/m.sql", model)]);
    registry()
        .run(&project, "deps")
        .succeeds()
        .says("Installed kit 1.2.0 from acme/kit (2.0.0 is available)");
    project.run("run");
    project.assert_rows("table dev.m", json!([["1.2.0 0.10.0"]]));
    // The hash is the one that dbt 1.12 computes for these requirements.
    assert_eq!(
        project.read("package-lock.yml"),
        "packages:\n  - name: kit\n    package: acme/kit\n    version: 1.2.0\n  \
         - name: dates\n    package: acme/dates\n    version: 0.10.0\nsha1_hash: ee8d03b6e840d6750169788e08adb84d125d5ea0\n"
    );
}

#[test]
fn the_lock_holds_until_an_upgrade_or_a_change_of_requirements() {
    let (registry, project) = (registry(), Scratch::new(&[("dependencies.yml", KIT_RANGE)]));
    registry.run(&project, "deps --lock").succeeds();
    assert!(!project.path("dbt_packages/kit").exists());
    registry.publish("kit", "1.5.0", &json!([]));
    registry.run(&project, "deps").succeeds();
    assert_eq!(installed(&project, "kit"), "1.2.0");
    registry.run(&project, "deps --upgrade").succeeds();
    assert_eq!(installed(&project, "kit"), "1.5.0");
    assert!(!project.path("dbt_packages/dates").exists());
    project.write(
        "dependencies.yml",
        "packages:\n  - {package: acme/kit, version: '<1.4.0', install_prerelease: true}",
    );
    registry.run(&project, "deps").succeeds();
    assert_eq!(installed(&project, "kit"), "1.3.0-rc1");
}

#[test]
fn passes_over_releases_for_another_dbt_and_warns_of_a_move() {
    let (registry, project) = (registry(), Scratch::new(&[("packages.yml", KIT_RANGE)]));
    registry.edit("acme/kit", |kit| {
        kit["versions"]["1.2.0"]["require_dbt_version"] = ">=2.0.0".into();
        kit["redirectnamespace"] = "apex".into();
    });
    registry.run(&project, "deps").succeeds().says("`acme/kit` has moved to `apex/kit`");
    assert_eq!(installed(&project, "kit"), "1.0.0");
    registry.run(&project, "deps --upgrade --no-version-check").succeeds();
    assert_eq!(installed(&project, "kit"), "1.2.0");
}

#[test]
fn a_failure_names_its_cause_and_leaves_what_is_installed() {
    let (registry, project) = (registry(), Scratch::new(&[("packages.yml", KIT_RANGE)]));
    registry.run(&project, "deps").succeeds();
    let lock = project.read("package-lock.yml");
    registry.edit("index", |index| *index = json!(["acme/dates", "acme/kit"]));
    registry.put("/kit/tar.gz/2.0.0", "<html>");
    for (list, expected) in [
        (
            format!("{KIT_RANGE}  - {{package: acme/dates, version: 1.0.0}}"),
            "acme/kit 1.2.0 asks for >=0.9.0, <1.0.0",
        ),
        ("packages: [{package: acme/kitt, version: 1.0.0}]".to_owned(), "did you mean `acme/kit`?"),
        ("packages: [{package: acme/kit, version: 2.0.0}]".to_owned(), "not a readable .tar.gz"),
        ("packages:\n  - package: acme/kit".to_owned(), "has no `version`\n  --> packages.yml:2"),
        ("packages: [{package: acme/kit, verson: 1.0.0}]".to_owned(), "did you mean `version`?"),
    ] {
        project.write("packages.yml", list);
        registry.run(&project, "deps").exits(2).says(expected);
        assert_eq!(
            (installed(&project, "kit"), project.read("package-lock.yml")),
            ("1.2.0".to_owned(), lock.clone())
        );
    }
}

#[test]
fn adding_a_package_keeps_the_files_comments() {
    let (registry, project) =
        (registry(), Scratch::new(&[("packages.yml", &format!("# why\n{KIT_RANGE}# end\n"))]));
    registry.run(&project, "deps --add-package acme/kit@1.0.0").succeeds();
    registry.run(&project, "deps --add-package acme/dates@0.9.0").succeeds();
    assert_eq!(
        project.read("packages.yml"),
        "# why\npackages:\n  - package: acme/dates\n    version: 0.9.0\n  - package: acme/kit\n    version: 1.0.0\n# end\n"
    );
    assert_eq!(installed(&project, "dates"), "0.9.0");
}
