//! `init`, `clean`, and what may never be deleted.

use serde_json::json;
use tidemark_tests::Scratch;

#[test]
fn a_new_project_builds_and_is_never_overwritten() {
    let project = Scratch::new(&[]);
    project.run("init fresh --profile shop").says("cd fresh && tidemark build");
    project.run("build --project-dir fresh --profiles-dir .");
    project.assert_rows("select orders from dev.daily_sales order by ordered_on", json!([[2], [1]]));
    project.try_run("init fresh").exits(2).says("already exists");
    project.try_run("init ../up").exits(2).says("cannot be the name");
    project.run("init no");
    project.run("parse --project-dir no --profiles-dir no");
}

#[test]
fn clean_removes_its_targets_but_not_what_they_link_to() {
    let project = Scratch::new(&[
        ("dbt_project.yml", "name: shop\nprofile: shop\nclean-targets: [target/, dbt_packages, absent]"),
        ("packages.yml", "packages: [{local: kit}]"),
        ("kit/dbt_project.yml", "name: kit"),
        ("target/compiled/a.sql", ""),
    ]);
    project.run("deps");
    project.run("clean").says("Cleaned target/, dbt_packages");
    assert!(!project.path("target").exists() && !project.path("dbt_packages").exists());
    assert!(project.path("kit/dbt_project.yml").exists());
}

#[test]
fn sources_and_the_outside_are_never_deleted() {
    let project =
        Scratch::new(&[("outside/file", ""), ("p/src/models/a.sql", "select 1"), ("p/target/file", "")]);
    fs_err::os::unix::fs::symlink(project.path("outside"), project.path("p/link")).unwrap();
    for (command, setting, expected) in [
        ("clean", "clean-targets: [target, ../outside]", "outside the project"),
        ("clean --no-clean-project-files-only", "clean-targets: [link/file]", "outside the project"),
        ("clean", "clean-targets: [target, src]", "source path `src/models`"),
        ("clean", "clean-targets: ['']", "source path"),
        ("deps", "packages-install-path: .", "source path"),
    ] {
        project.write(
            "p/dbt_project.yml",
            format!("name: p\nprofile: shop\nmodel-paths: [src/models]\n{setting}"),
        );
        project.try_run(&format!("{command} --project-dir p")).exits(2).says(expected);
    }
    assert!(
        ["outside/file", "p/src/models/a.sql", "p/target/file"]
            .iter()
            .all(|path| project.path(path).exists())
    );
}
