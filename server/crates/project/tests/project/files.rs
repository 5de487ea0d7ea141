use tidemark_project::NodeKind;

use crate::support::{Folder, assert_says, node, sql};

fn ids(folder: &Folder) -> Vec<String> {
    let mut ids: Vec<String> = folder.load().nodes().iter().map(|node| node.unique_id.clone()).collect();
    ids.sort();
    ids
}

#[test]
fn skips_what_dbtignore_lists_and_what_editors_leave() {
    let folder = Folder::new(&[
        (".dbtignore", "wip/\n*_old.sql\n"),
        ("models/a.SQL", "select 1"),
        ("models/a_old.sql", "{{"),
        ("models/wip/b.sql", "{{"),
        ("models/.#a.sql", "{{"),
        ("tests/generic/g.sql", "{% test g(model) %}{% endtest %}"),
        ("tests/fixtures/f.sql", "select 1"),
    ]);
    assert_eq!(ids(&folder), ["model.shop.a"]);
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let folder = Folder::new(&[
        ("models/a.sql", "\u{feff}select\r\n1\r\n"),
        ("models/a.yml", "\u{feff}models:\r\n- name: a\r\n  description: Hi\r\n"),
    ]);
    let project = folder.load();
    assert_eq!((sql(&project, "a").as_str(), node(&project, "a").description.as_str()), ("select 1", "Hi"));
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let folder = Folder::new(&[]);
    folder.write("models/a.sql", b"select\n'caf\xe9'");
    assert_says(&folder.errors(), &["not UTF-8", "models/a.sql:2"]);
}

#[test]
fn a_folder_inside_another_is_read_once() {
    let folder = Folder::new(&[
        ("sql/a.sql", "select 1"),
        ("sql/data/s.csv", "n"),
        ("sql/data/s.yml", "seeds: [{name: s}]"),
    ])
    .with_settings("model-paths: [./sql/]\nseed-paths: [sql/data]");
    assert_eq!(ids(&folder), ["model.shop.a", "seed.shop.s"]);
}

#[test]
fn drafts_stand_in_for_files() {
    let mut folder = Folder::new(&[("models/a.sql", "select 1")]);
    folder.options.drafts =
        [("models/a.sql".into(), "select 2".into()), ("seeds/new.csv".into(), "".into())].into();
    let project = folder.load();
    assert_eq!((sql(&project, "a").as_str(), node(&project, "new").kind), ("select 2", NodeKind::Seed));
}

#[test]
fn packages_must_be_installed_and_fit_the_version() {
    let folder = Folder::new(&[("packages.yml", "packages: [{local: ../kit}]")]);
    assert_says(&folder.errors(), &["tidemark deps"]);
    folder
        .write("dbt_packages/kit/dbt_project.yml", "name: kit\nrequire-dbt-version: ['>=0.20.0', '<1.0.0']");
    assert_says(&folder.errors(), &["dbt_packages/kit/dbt_project.yml:2", "--no-version-check"]);
}

#[test]
fn a_description_that_ends_its_file_is_the_one_dbt_reads() {
    let properties = "models:\n- name: a\n  description: |\n    Hi\n\n";
    let project = Folder::new(&[("models/a.sql", "select 1"), ("models/a.yml", properties)]).load();
    assert_eq!(node(&project, "a").description, "Hi");
}
