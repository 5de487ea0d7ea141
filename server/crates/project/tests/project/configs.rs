use serde_json::json;

use crate::support::{Folder, assert_says, node, sql};

#[test]
fn a_plus_adds_grantees_and_its_absence_replaces_them() {
    let project =
        Folder::new(&[("models/a.sql", "{{ config(grants={'+select': 'c', 'insert': []}) }} select 1")])
            .with_settings("models: {+grants: {select: [a, b], insert: a}}")
            .load();
    assert_eq!(
        node(&project, "a").config.get("grants"),
        Some(&json!({"select": ["a", "b", "c"], "insert": []}))
    );
}

#[test]
fn hooks_take_every_form_and_their_refs_are_parents() {
    let code = "{{ config(post_hook=['select {{ ref(\"b\") }}', {'sql': 'x', 'transaction': false}, after_commit('y')]) }}";
    let project = Folder::new(&[("models/a.sql", code), ("models/b.sql", "select 1")]).load();
    let hooks = node(&project, "a").config.post_hooks();
    assert_eq!(hooks.iter().map(|hook| hook.transaction).collect::<Vec<_>>(), [true, false, false]);
    assert_eq!(node(&project, "a").depends_on, [node(&project, "b").id]);
}

#[test]
fn the_root_project_overrides_a_packages_own_config_and_sources() {
    let project = Folder::new(&[
        ("dbt_packages/kit/dbt_project.yml", "name: kit"),
        ("dbt_packages/kit/models/a.sql", "{{ config(materialized='view') }} {{ source('raw', 't') }}"),
        ("dbt_packages/kit/models/s.yml", "sources: [{name: raw, schema: theirs, tables: [{name: t}]}]"),
        (
            "models/s.yml",
            "sources: [{name: raw, overrides: kit, schema: ours, tables: [{name: t, identifier: u}]}]",
        ),
    ])
    .with_settings("models: {kit: {+materialized: table}}")
    .load();
    assert_eq!(node(&project, "a").config.materialized(), "table");
    assert_eq!(sql(&project, "a"), r#""db"."ours"."u""#);
}

#[test]
fn freshness_is_inherited_piece_by_piece() {
    let sources = "
sources:
- name: raw
  loaded_at_field: at
  freshness: {warn_after: {count: 1, period: hour}, error_after: {count: 2, period: day}}
  tables:
  - {name: count, config: {freshness: {warn_after: {count: 5}, error_after: null}}}
  - {name: none, freshness: null}
  - {name: query, config: {loaded_at_query: 'select 1 from {{ this }}'}}
";
    let project = Folder::new(&[("models/s.yml", sources)]).load();
    let source = |label| node(&project, label).source().unwrap();
    let rules = source("raw.count").checked_freshness().unwrap();
    assert_eq!((rules.warn_after.unwrap().duration().as_secs(), rules.error_after), (5 * 3600, None));
    assert_eq!(source("raw.none").checked_freshness(), None);
    assert_eq!(source("raw.query").loaded_at_field, None);
    assert_eq!(source("raw.query").loaded_at_query.as_deref(), Some("select 1 from {{ this }}"));
}

#[test]
fn properties_can_enable_a_model_that_the_project_disables() {
    let project = Folder::new(&[
        ("models/a.sql", "select 1"),
        ("models/b.sql", "select 1"),
        (
            "models/p.yml",
            "models: [{name: a, config: {enabled: true}}, {name: b, columns: [{name: n, tests: [unique]}]}]",
        ),
    ])
    .with_settings("models: {+enabled: false}")
    .load();
    assert_eq!((project.nodes().len(), project.disabled().len()), (1, 2));
}

#[test]
fn an_unquoted_name_is_folded_as_postgresql_folds_it() {
    let project =
        Folder::new(&[("models/Big.sql", "{{ this }}")]).with_settings("quoting: {identifier: false}").load();
    assert_eq!(sql(&project, "Big"), r#""db"."dev".Big"#);
    assert_eq!(node(&project, "Big").relation.catalog_name(), "big");
}

#[test]
fn a_dispatched_naming_macro_is_obeyed() {
    let naming = "{% macro postgres__generate_schema_name(custom, node) %} {{ node.fqn[1] }} {% endmacro %}";
    let project = Folder::new(&[("models/mart/a.sql", "select 1"), ("macros/m.sql", naming)]).load();
    assert_eq!(&*node(&project, "a").relation.schema, "mart");
}

#[test]
fn incomplete_snapshots_and_microbatches_are_refused() {
    let folder = Folder::new(&[
        (
            "snapshots/s.sql",
            "\n{% snapshot s %}{{ config(unique_key='id', strategy='timestamp') }}{% endsnapshot %}",
        ),
        (
            "models/m.sql",
            "{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='t') }}",
        ),
    ]);
    assert_says(&folder.errors(), &["snapshots/s.sql:2", "`updated_at`", "`begin`"]);
}

#[test]
fn takes_the_loose_values_that_dbt_takes() {
    let code =
        "{{ config(lookback='3 days', persist_docs={'relation': 'True', 'columns': 'false'}, alias=7) }}";
    let project = Folder::new(&[("models/a.sql", code)]).load();
    let model = node(&project, "a");
    assert_eq!((model.config.str("lookback"), model.relation.identifier.as_str()), (Some("3 days"), "7"));
    assert_eq!((model.config.persist_docs().relation, model.config.persist_docs().columns), (true, false));
}

#[test]
fn a_setting_that_would_silently_do_nothing_is_a_warning() {
    let folder = Folder::new(&[
        ("models/a.sql", "{{ config(materialized=table) }}"),
        ("models/s.yml", "sources: [{name: s, freshness: {warn_after: {count: 1}}, tables: [{name: t}]}]"),
    ]);
    assert_says(&folder.warnings(), &["materialized='table'", "lacks its `count` or `period`"]);
}
