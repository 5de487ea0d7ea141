//! Packages from git, a tarball or a folder.

use std::process::Command;

use tidemark_tests::Scratch;

use super::registry::{Registry, archive, installed, package_archive};

/// Commits a version of the package in `upstream/pkg`, and returns the commit.
fn commit(project: &Scratch, version: &str) -> String {
    project.write("upstream/pkg/dbt_project.yml", "name: kit");
    project.write(
        "upstream/pkg/macros/version.sql",
        format!("{{% macro version() %}}{version}{{% endmacro %}}"),
    );
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        let output =
            command.args(arguments.split(' ')).current_dir(project.path("upstream")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    for step in ["init --quiet", "add .", "commit --quiet --message=release", &format!("tag {version}")] {
        git(step);
    }
    git("rev-parse HEAD")
}

#[test]
fn a_git_package_is_locked_to_its_commit() {
    let project = Scratch::new(&[]);
    let list = |revision: &str| {
        project.write("packages.yml", format!("packages: [{{git: upstream, subdirectory: pkg{revision}}}]"));
    };
    let first = commit(&project, "v1");
    list("");
    project.run("deps").says("is not pinned");
    assert!(project.read("package-lock.yml").contains(&first));
    commit(&project, "v2");
    project.run("deps");
    assert_eq!(installed(&project, "kit"), "v1");
    for (revision, expected) in [("v2", "v2"), (&first[..9], "v1")] {
        list(&format!(", revision: '{revision}'"));
        project.run("deps").never_says("is not pinned");
        assert_eq!(installed(&project, "kit"), expected);
    }
    list(", revision: v9");
    project.try_run("deps").exits(2).says("no revision `v9`");
    list(", revision: --upload-pack=x");
    project.try_run("deps").exits(2).says("is not a revision");
}

#[test]
fn a_token_in_a_tarballs_address_is_neither_shown_nor_stored() {
    let registry = Registry::start();
    let address = registry
        .put("/iris-7731/kit.tar.gz", package_archive("kit", "7"))
        .replace("iris-7731", "{{ env_var('DBT_ENV_SECRET_TOKEN') }}");
    let project =
        Scratch::new(&[("packages.yml", &format!("packages:\n  - tarball: \"{address}\"\n    name: kit\n"))]);
    for _with_and_without_lock in 0..2 {
        registry.run(&project, "deps").succeeds().never_says("iris-7731");
        assert_eq!(installed(&project, "kit"), "7");
        assert!(!project.read("package-lock.yml").contains("iris-7731"));
    }
}

#[test]
fn an_archive_writes_nothing_outside_its_folder() {
    let (registry, project) = (Registry::start(), Scratch::new(&[("keep/file", "mine")]));
    let deps = |name: &str, files: &[(&str, &str)]| {
        let address = registry.put("/a.tar.gz", archive(files));
        project.write("packages.yml", format!("packages: [{{tarball: '{address}', name: '{name}'}}]"));
        registry.run(&project, "deps")
    };
    let manifest = ("p/dbt_project.yml", "name: kit");
    deps("kit", &[manifest, ("../../../keep/file", "theirs")]).exits(2).says("leads out of its folder");
    deps("../keep", &[manifest]).exits(2).says("cannot be a package's name");
    deps(
        "kit",
        &[manifest, ("p/out", &format!("-> {}", project.path("keep").display())), ("p/out/file", "theirs")],
    )
    .succeeds();
    assert_eq!(project.read("keep/file"), "mine");
}

#[test]
fn local_packages_are_linked_with_those_they_need() {
    let project = Scratch::new(&[
        ("packages.yml", "packages: [{local: \"{{ var('folder') }}/a\"}]"),
        ("vendor/a/dbt_project.yml", "name: first"),
        ("vendor/a/packages.yml", "packages: [{local: vendor/b}]"),
        ("vendor/b/dbt_project.yml", "name: second"),
    ]);
    project.run("deps --vars 'folder: vendor'");
    assert!(project.path("dbt_packages/second").is_symlink());
    project.write("vendor/b/dbt_project.yml", "name: first");
    project.try_run("deps --vars 'folder: vendor'").exits(2).says("both named `first`");
    project.write("packages.yml", "packages: []");
    project.run("deps");
    assert!(
        !project.path("dbt_packages/first").exists() && project.path("vendor/a/dbt_project.yml").exists()
    );
}
