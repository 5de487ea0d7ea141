use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use tidemark_project::{NodeKind, Reference};

use crate::support::{Folder, assert_says, node, sql};

const EPHEMERAL: &str = "models: {shop: {steps: {+materialized: ephemeral}}}";

#[test]
fn ephemeral_models_are_injected_once_and_in_order() {
    let project = Folder::new(&[
        ("models/steps/base.sql", "select 1"),
        ("models/steps/left.sql", "table {{ ref('base') }}"),
        ("models/top.sql", "with own as (table {{ ref('left') }}) table {{ ref('base') }}"),
    ])
    .with_settings(EPHEMERAL)
    .load();
    assert_eq!(
        sql(&project, "top"),
        "with __dbt__cte__base as ( select 1 ), __dbt__cte__left as ( table __dbt__cte__base ), \
         own as (table __dbt__cte__left) table __dbt__cte__base"
    );
}

#[test]
fn the_hook_decides_how_a_reference_prints() {
    let project =
        Folder::new(&[("models/a.sql", "select 1"), ("models/b.sql", "table {{ ref('a') }}")]).load();
    let mut runtime = project.runtime();
    runtime.references =
        Some(Arc::new(|_| Ok(Reference { query: Some("select 2".into()), ..Reference::default() })));
    let compiled = project.compile(node(&project, "b"), &runtime).unwrap();
    assert_eq!(
        compiled.sql.split_whitespace().join(" "),
        "with __dbt__cte__a as ( select 2 ) table __dbt__cte__a"
    );
}

#[test]
fn a_ref_that_parsing_missed_says_how_to_declare_it() {
    let hidden = "{% if execute %}{{ ref('a') }}{% endif %}";
    let project = Folder::new(&[("models/a.sql", "select 1"), ("models/b.sql", hidden)]).load();
    let error = project.compile(node(&project, "b"), &project.runtime()).unwrap_err();
    assert_says(&error.to_string(), &["models/b.sql:1", "-- depends_on: {{ ref('a') }}"]);
}

#[test]
fn a_project_can_override_ref_for_models_and_tests() {
    let own_ref =
        "{% macro ref(name) %}{{ return(builtins.ref(name).include(database=false)) }}{% endmacro %}";
    let project = Folder::new(&[
        ("macros/ref.sql", own_ref),
        ("models/a.sql", "select 1"),
        ("models/b.sql", "{{ ref('a') }}"),
        ("models/p.yml", "models: [{name: a, columns: [{name: n, tests: [not_null]}]}]"),
    ])
    .load();
    assert_eq!(sql(&project, "b"), r#""dev"."a""#);
    assert_says(&sql(&project, "not_null_a_n"), &[r#"from "dev"."a""#]);
    assert!(!node(&project, "not_null_a_n").generic_test().unwrap().is_builtin);
}

#[test]
fn a_var_may_hold_a_ref() {
    let project = Folder::new(&[("models/a.sql", "select 1"), ("models/b.sql", "{{ var('input') }}")])
        .with_settings("vars: {input: \"{{ ref('a') }}\"}")
        .load();
    assert_eq!(sql(&project, "b"), r#""db"."dev"."a""#);
    assert_eq!(node(&project, "b").depends_on.len(), 1);
}

#[test]
fn an_operation_reads_the_vars_of_its_package() {
    let project = Folder::new(&[
        ("dbt_packages/kit/dbt_project.yml", "name: kit\nvars: {size: 3}"),
        ("dbt_packages/kit/macros/m.sql", "{% macro size() %}{{ var('size') }}{% endmacro %}"),
    ])
    .load();
    let result = project.call_macro(None, "size", Vec::new(), Vec::new(), &project.runtime());
    assert_eq!(result.unwrap().as_str(), Some("3"));
}

#[test]
fn a_unit_test_is_made_for_each_version_with_its_fixtures_read() {
    let properties = "
models: [{name: m, versions: [{v: 1}, {v: 2}, {v: 3}]}]
unit_tests:
- name: works
  model: m
  versions: {exclude: [2]}
  given: [{input: ref('s')}]
  expect: {format: csv, fixture: out}
";
    let models =
        ["models/m_v1.sql", "models/m_v2.sql", "models/m_v3.sql"].map(|path| (path, "{{ ref('s') }}"));
    let others =
        [("seeds/s.csv", "n\n1"), ("tests/fixtures/out.csv", "a,b\n1,"), ("models/p.yml", properties)];
    let project = Folder::new(&[models, others].concat()).load();
    let tests = project.nodes_of(NodeKind::UnitTest).collect_vec();
    assert_eq!(
        tests.iter().map(|test| &test.unique_id).join(" "),
        "unit_test.shop.m.works_v1 unit_test.shop.m.works_v3"
    );
    let test = tests[0].unit_test().unwrap();
    assert_eq!(
        json!([test.given[0].fixture.rows, test.expect.rows]),
        json!([[{"n": "1"}], [{"a": "1", "b": null}]])
    );
}

#[test]
fn a_materialization_finds_the_compiled_code_on_its_model() {
    let project = Folder::new(&[("models/a.sql", "select {{ 1 + 1 }}")]).load();
    let mut runtime = project.runtime();
    runtime.names.insert("compiled_code".into(), sql(&project, "a").into());
    let rendered = project.render(Some(node(&project, "a")), "{{ model.compiled_code }}", &runtime);
    assert_eq!(rendered.unwrap(), "select 2");
}

#[test]
fn a_node_lists_the_macros_that_it_calls_itself() {
    let macros = "{% macro one() %}{{ two() }}{% endmacro %}{% macro two() %}{% endmacro %}";
    let code = "{# two() #} {{ config(post_hook='{{ 1 }}', meta={'a': {'b': 1}}, alias=one()) }} two()";
    let project = Folder::new(&[("macros/m.sql", macros), ("models/a.sql", code)]).load();
    assert_eq!(node(&project, "a").mentions.macros, ["macro.shop.one"]);
}
