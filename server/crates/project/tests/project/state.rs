use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use tidemark_project::{IndirectSelection, Selection, State};

use crate::support::{Folder, assert_says, node, selected};

fn against_state(folder: &Folder, select: &str) -> Selection {
    let state = Some(Arc::new(State::load(folder.path(), Path::new("state")).unwrap()));
    Selection {
        select: vec![select.into()],
        state,
        indirect: IndirectSelection::Empty,
        ..Selection::default()
    }
}

fn picked(folder: &Folder, select: &str) -> String {
    selected(&folder.load(), &against_state(folder, select))
}

#[test]
fn another_target_alone_modifies_nothing() {
    let mut folder = Folder::new(&[
        ("models/a.sql", "{{ config(materialized='table' if target.name == 'prod' else 'view') }} select 1"),
        ("models/p.yml", "sources: [{name: s, schema: '{{ target.name }}', tables: [{name: t}]}]"),
    ])
    .with_settings("models: {+schema: '{{ target.name }}', +unlogged: \"{{ target.name == 'dev' }}\"}");
    folder.save_manifest();
    folder.options.target = Some("prod".into());
    assert_eq!(picked(&folder, "state:modified"), "");

    let state = State::load(folder.path(), Path::new("state")).unwrap();
    assert_eq!(state.relation(node(&folder.load(), "a")).unwrap().to_string(), r#""db"."dev_dev"."a""#);
}

#[test]
fn each_kind_of_change_has_its_check() {
    let outer = "{% macro outer() %}{% if execute %}{{ inner() }}{% endif %}{% endmacro %}";
    let folder = Folder::new(&[
        ("macros/outer.sql", outer),
        ("macros/inner.sql", "{% macro inner() %}1{% endmacro %}"),
        ("models/caller.sql", "select {{ outer() }}"),
        ("models/moved.sql", "select 1"),
        ("models/told.sql", "{{ config(persist_docs={'relation': true}) }} select 1"),
        ("models/tabled.sql", "select 1"),
        ("seeds/rows.csv", "n\n1"),
    ]);
    folder.save_manifest();
    folder.write("macros/inner.sql", "{% macro inner() %}2{% endmacro %}");
    folder.write("seeds/rows.csv", "n\n2");
    let entries = "{name: moved, config: {alias: x}}, {name: told, description: Hi}, {name: tabled, config: {materialized: table}}";
    folder.write("models/p.yml", format!("models: [{entries}]"));
    let checks = ["macros", "body", "relation", "persisted_descriptions", "configs"];
    let found = checks.map(|check| picked(&folder, &format!("state:modified.{check}")));
    assert_eq!(found, ["caller", "rows", "moved", "told", "tabled"]);
    assert_eq!(picked(&folder, "state:unmodified"), "");
}

#[test]
fn breaking_a_contract_is_an_error_only_in_a_versioned_model() {
    let properties = |column: &str, versions: &str| {
        format!(
            "models: [{{name: m, config: {{contract: {{enforced: true}}}}, columns: [{column}], {versions}}}]"
        )
    };
    let outcome = |versions: &str| {
        let folder = Folder::new(&[
            ("models/m.sql", "select 1"),
            ("models/p.yml", &properties("{name: n, data_type: int}", versions)),
        ]);
        folder.save_manifest();
        folder.write("models/p.yml", properties("{name: n, data_type: text}", versions));
        folder.load().select(&against_state(&folder, "state:modified"))
    };
    assert!(outcome("").unwrap().warnings[0].has_code("UnversionedBreakingChange"));
    assert_says(&outcome("versions: [{v: 1}]").unwrap_err().to_string(), &["breaking change", "`n` changed"]);
}

#[test]
fn results_and_freshness_select_too() {
    let folder = Folder::new(&[
        ("models/a.sql", "select 1"),
        ("models/s.yml", "sources: [{name: s, tables: [{name: old}, {name: new}]}]"),
    ]);
    let loaded = |day: u8| {
        let outcome = |table: &str, day| json!({"unique_id": format!("source.shop.s.{table}"), "status": "pass", "max_loaded_at": format!("2025-01-0{day}T00:00:00+00:00")});
        json!({"results": [outcome("old", 1), outcome("new", day)]}).to_string()
    };
    folder.write("state/sources.json", loaded(1));
    folder.write("target/sources.json", loaded(2));
    folder.write(
        "state/run_results.json",
        json!({"results": [{"unique_id": "model.shop.a", "status": "error"}]}).to_string(),
    );
    assert_eq!(picked(&folder, "source_status:fresher result:error result:skipped"), "a s.new");
    let error = folder.load().select(&against_state(&folder, "state:new")).unwrap_err();
    assert_says(&error.message, &["no manifest.json"]);
}

#[test]
fn settings_as_dbt_records_them_are_unchanged() {
    let properties =
        |key: &str| format!("models: [{{name: a, config: {{unique_key: [{key}], unlogged: true}}}}]");
    let folder = Folder::new(&[("models/a.sql", "select 1"), ("models/p.yml", &properties("x, y"))]);
    let recorded = json!({"unique_key": ["x", "y", "x", "y"], "unlogged": "True"});
    folder.write(
        "state/manifest.json",
        json!({"nodes": {"model.shop.a": {"unrendered_config": recorded}}}).to_string(),
    );
    assert_eq!(picked(&folder, "state:modified.configs"), "");
    folder.write("models/p.yml", properties("x"));
    assert_eq!(picked(&folder, "state:modified.configs"), "a");
}
