use serde_json::json;

use crate::support::{Folder, node};

#[test]
fn holds_tests_under_dbts_ids_and_both_directions_of_the_graph() {
    let properties = "
models:
- name: a
  columns:
  - name: id
    tests: [not_null, unique, {relationships: {arguments: {to: ref('b'), field: id}, config: {where: id > 1}}}]
";
    let files = [("models/a.sql", "select 1"), ("models/b.sql", "select 1"), ("models/s.yml", properties)];
    let manifest = Folder::new(&files).save_manifest();
    let test = "test.shop.relationships_a_id__id__ref_b_.dcfe42f192";
    assert_eq!(manifest["parent_map"][test], json!(["model.shop.a", "model.shop.b"]));
    assert_eq!(manifest["child_map"]["model.shop.b"], json!([test]));
    assert_eq!(manifest["nodes"]["test.shop.not_null_a_id.c1cebc1440"]["attached_node"], "model.shop.a");
    assert_eq!(manifest["nodes"]["model.shop.a"]["primary_key"], json!(["id"]));
}

#[test]
fn is_whole_when_written_in_many_pieces() {
    let tables: Vec<String> = (0..2_100).map(|n| format!("{{name: t{n}}}")).collect();
    let sources = format!("sources: [{{name: s, tables: [{}]}}]", tables.join(",\n  "));
    let manifest = Folder::new(&[("models/s.yml", &sources)]).save_manifest();
    assert_eq!(manifest["sources"].as_object().unwrap().len(), 2_100);
}

#[test]
fn masks_a_password_that_a_project_repeats() {
    let profiles = "shop: {target: a, outputs: {a: {type: postgres, host: h, user: u, dbname: d, schema: s, password: sloe-7731}}}";
    let manifest =
        Folder::new(&[("profiles.yml", profiles), ("models/a.sql", "select 'sloe-7731'")]).save_manifest();
    assert_eq!(manifest["nodes"]["model.shop.a"]["raw_code"], "select '*****'");
}

#[test]
fn the_semantic_layer_joins_the_graph() {
    let layer = "
semantic_models: [{name: sales, model: ref('a'), measures: [{name: total, agg: sum, create_metric: true}]}]
metrics: [{name: twice, label: Twice, type: derived, filter: \"{{ Dimension('x') }}\", type_params: {expr: total * 2, metrics: [total]}}]
saved_queries: [{name: daily, query_params: {metrics: [twice]}}]
";
    let project = Folder::new(&[("models/a.sql", "select 1"), ("models/s.yml", layer)]).load();
    let upstream = project.graph().ancestors([node(&project, "daily").id], None);
    let mut selectors: Vec<String> =
        upstream.iter().map(|id| project.ls_selector(project.node(*id))).collect();
    selectors.sort();
    assert_eq!(selectors, ["metric:shop.total", "metric:shop.twice", "semantic_model:shop.sales", "shop.a"]);
}

#[test]
fn ls_reaches_inside_keys() {
    let project = Folder::new(&[("models/a.sql", "select 1")]).load();
    let listed = project.ls_json(node(&project, "a"), &["name config.materialized nothing".into()]);
    assert_eq!(listed, json!({"name": "a", "config.materialized": "view"}));
}
