use tidemark_project::{IndirectSelection, Project, Selection};

use crate::support::{Folder, assert_says, selected};

const SELECTORS: &str = "
selectors:
- {name: red, definition: 'tag:red', default: true}
- {name: rest, definition: {method: fqn, value: a, children: true, children_depth: 1, exclude: [{selector: red}]}}
- {name: loop, definition: {selector: loop}}
";

/// raw.t → a → b → c, with one test on both b and `other`.
fn project() -> Project {
    Folder::new(&[
        ("models/s.yml", "sources: [{name: raw, tables: [{name: t}]}]"),
        ("models/stage/a.sql", "{{ config(tags='red', meta={'team': 'x'}) }} {{ source('raw', 't') }}"),
        ("models/mart/b.sql", "{{ config(materialized='table') }} {{ ref('a') }}"),
        ("models/mart/deep/c.sql", "{{ ref('b') }}"),
        ("models/other.sql", "select 1"),
        ("models/blank.sql", "\n"),
        ("tests/both.sql", "{{ ref('b') }} {{ ref('other') }}"),
        ("selectors.yml", SELECTORS),
    ])
    .load()
}

fn selection(select: &str, indirect: IndirectSelection) -> Selection {
    Selection { select: vec![select.into()], indirect, ..Selection::default() }
}

#[test]
fn each_method_and_operator_picks_its_nodes() {
    let project = project();
    let expected = [
        ("mart", "b c"),
        ("shop.mart.deep.*", "c"),
        ("oth*", "other"),
        ("./models/mart/", "b c"),
        ("path:models/*/?.sql", "a b"),
        ("c.sql", "c"),
        ("source:raw.t+1", "a raw.t"),
        ("1+b", "a b"),
        ("@b", "a b both c other raw.t"),
        ("config.meta.team:x config.materialized:table", "a b"),
        ("a+,+b", "a b"),
        ("package:this,test_type:singular", "both"),
        ("blank", ""),
    ];
    for (select, labels) in expected {
        assert_eq!(selected(&project, &selection(select, IndirectSelection::Empty)), labels, "{select}");
    }
}

#[test]
fn a_cautious_test_comes_along_once_a_union_holds_all_its_parents() {
    let project = project();
    assert_eq!(selected(&project, &selection("b", IndirectSelection::Cautious)), "b");
    assert_eq!(selected(&project, &selection("b other", IndirectSelection::Cautious)), "b both other");
}

#[test]
fn excluding_a_parent_excludes_its_tests() {
    let selection = Selection { exclude: vec!["other".into()], ..selection("b", IndirectSelection::Eager) };
    assert_eq!(selected(&project(), &selection), "b");
}

#[test]
fn named_selectors_nest_and_one_is_the_default() {
    let project = project();
    let named = |name: &str| Selection { selector: Some(name.into()), ..Selection::default() };
    assert_eq!(selected(&project, &Selection::default()), "a");
    assert_eq!(selected(&project, &named("rest")), "b both");
    assert_says(&project.select(&named("loop")).unwrap_err().message, &["loop → loop"]);
}

#[test]
fn a_word_that_matches_nothing_is_a_warning_with_a_suggestion() {
    let warnings = project().select(&selection("a +othr", IndirectSelection::Eager)).unwrap().warnings;
    assert!(warnings[0].has_code("NoNodesForSelectionCriteria"));
    assert_says(&warnings[0].to_string(), &["+othr", "did you mean `other`?"]);
}
