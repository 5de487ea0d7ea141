use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tidemark_project::{Project, WarningAction, WarningPolicy, parse_vars};

use crate::support::{Folder, assert_says, node};

#[test]
fn one_parse_reports_every_mistake_at_its_line() {
    let folder = Folder::new(&[
        ("models/orders.sql", "select 1"),
        ("models/a.sql", "\n\nselect *\nfrom {{ ref('ordrs') }}"),
        ("models/b.sql", "select {% if %}"),
        ("models/c.sql", "select 1\n{{ config(enabled='no') }}"),
        ("models/d.yml", "models:\n  - name: orders\n    description: \"{{ doc('gone') }}\"\n    columns: 3"),
        ("models/e.yml", "models:\n  - name: x\n   oops: 1"),
        ("macros/m.sql", "{% macro m() %}\n{{ 1 + }}{% endmacro %}"),
    ]);
    let places = ["a.sql:4:14", "b.sql:1", "c.sql:2", "d.yml:3", "d.yml:4", "e.yml:3", "m.sql:2"];
    assert_says(&folder.errors(), &places);
    assert_says(&folder.errors(), &["4 | from {{ ref('ordrs') }}", "did you mean `orders`?", "as_bool"]);
}

#[test]
fn a_broken_file_causes_no_further_errors() {
    let folder = Folder::new(&[
        ("models/a.sql", "select {{ 1 + }}"),
        ("models/b.sql", "select * from {{ ref('a') }}, {{ source('raw', 't') }}"),
        ("models/sources.yml", "sources: [{name: raw, tables: [{name: t}]"),
    ]);
    assert_eq!(Project::load(&folder.options).err().unwrap().len(), 2);
}

#[test]
fn rival_fixtures_and_overrides_are_never_chosen_between() {
    let test = "unit_tests: [{name: t, model: a, given: [], expect: {format: csv, fixture: rows}}]";
    let replacement = "sources: [{name: raw, overrides: shop, schema: other}]";
    let folder = Folder::new(&[
        ("models/a.sql", "select 1 as n"),
        ("models/a.yml", test),
        ("tests/fixtures/new/rows.csv", "n\n1"),
        ("tests/fixtures/old/rows.csv", "n\n2"),
        ("models/raw.yml", "sources: [{name: raw, tables: [{name: t}]}]"),
        ("models/first.yml", replacement),
        ("models/second.yml", replacement),
    ]);
    assert_says(&folder.errors(), &["new/rows.csv", "old/rows.csv", "`raw` is overridden twice"]);
}

#[test]
fn each_cycle_is_spelt_out() {
    let folder = Folder::new(&[
        ("models/a.sql", "{{ ref('b') }}"),
        ("models/b.sql", "{{ ref('c') }}"),
        ("models/c.sql", "{{ ref('a') }}"),
        ("models/d.sql", "{{ ref('d') }} {{ ref('a') }}"),
    ]);
    assert_says(&folder.errors(), &["a → b → c → a", "d → d", "{{ this }}"]);
}

#[test]
fn clashing_names_and_relations_name_both_files() {
    let folder = Folder::new(&[
        ("models/a.sql", "select 1"),
        ("models/old/a.sql", "select 1"),
        ("models/b.sql", "{{ config(alias='c') }} select 1"),
        ("seeds/c.csv", "n\n1"),
    ]);
    let files = ["models/a.sql", "models/old/a.sql", "models/b.sql", "seeds/c.csv"];
    assert_says(&folder.errors(), &files);
}

#[test]
fn a_private_model_is_closed_to_other_groups() {
    let folder = Folder::new(&[
        ("models/g.yml", "groups: [{name: money, owner: {name: Ann}}]"),
        ("models/pay.sql", "{{ config(group='money', access='private') }} select 1"),
        ("models/inside.sql", "{{ config(group='money') }} {{ ref('pay') }}"),
    ]);
    folder.load();
    folder.write("models/outside.sql", "{{ config(group='mony') }} {{ ref('pay') }}");
    assert_says(&folder.errors(), &["private to the group `money`", "did you mean `money`?"]);
}

#[test]
fn likely_slips_are_warnings_with_dbts_event_names() {
    let folder = Folder::new(&[
        ("models/orders.sql", "{{ config(materialised='table', dist='even', owner='me') }} select 1"),
        ("models/p.yml", "models:\n- name: order\n- name: orders\n  colums: []"),
        ("models/s.yml", "sources: [{name: crm, database: other, tables: [{name: t}]}]"),
        ("tests/gone.sql", "select * from {{ ref('gone') }}"),
    ])
    .with_settings("models: {shop: {mart: {+enabled: false}, persist_docs: {relation: true}}}");
    assert_says(
        &folder.warnings(),
        &[
            "CustomKeyInConfigDeprecation: `materialised`",
            "did you mean `materialized`?",
            "did you mean `columns`?",
            "NoNodeForYamlKey",
            "NodeNotFoundOrDisabled",
            "UnusedResourceConfigPath: the settings under `models.shop.mart`",
            "write `+persist_docs`",
            "remove `database:` and name the place with `schema: crm`",
        ],
    );
    assert_eq!(folder.load().warnings().len(), 7);
}

#[test]
fn a_python_model_is_refused_and_the_rest_still_compiles() {
    let folder =
        Folder::new(&[("models/fit.py", "def model(dbt, session): pass"), ("models/a.sql", "select 1")]);
    let project = folder.load();
    let compile = |name| project.compile(node(&project, name), &project.runtime());
    assert_says(&compile("fit").unwrap_err().to_string(), &["Python", "models/fit.py"]);
    assert_eq!(compile("a").unwrap().sql, "select 1");
}

#[test]
fn an_event_named_outright_beats_the_general_rule() {
    let options =
        parse_vars("{error: all, warn: [Deprecations], silence: [NoNodeForYamlKey]}", "--x").unwrap();
    let policy = WarningPolicy::new(false, &options).unwrap();
    let actions =
        ["Note", "CustomKeyInConfigDeprecation", "NoNodeForYamlKey"].map(|event| policy.action(event));
    assert_eq!(actions, [WarningAction::Error, WarningAction::Warn, WarningAction::Silence]);
}

const KEYS: &[&str] = &[
    "name",
    "config",
    "columns",
    "tests",
    "versions",
    "v",
    "tables",
    "freshness",
    "warn_after",
    "count",
    "given",
    "expect",
    "rows",
    "model",
    "input",
    "constraints",
    "to",
    "type",
    "relation",
    "type_params",
    "measures",
    "depends_on",
    "owner",
    "meta",
    "query_params",
    "exports",
    "semantic_model",
    "metrics",
    "agg",
    "returns",
];

fn any_yaml() -> impl Strategy<Value = String> {
    let scalars = ["a", "1", "null", "true", "''", "\"ref('a')\"", "'{{ x.y }}'", "é", "unique"];
    prop::sample::select(scalars.to_vec()).prop_map(String::from).prop_recursive(4, 24, 4, |inner| {
        let entry =
            (prop::sample::select(KEYS), inner.clone()).prop_map(|(key, value)| format!("{key}: {value}"));
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(", "))),
            prop::collection::vec(entry, 0..4)
                .prop_map(|entries| format!("{{name: a, {}}}", entries.join(", "))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 120, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn any_properties_file_loads_or_gives_errors_with_places(entry in any_yaml()) {
        let sections = [
            "models", "sources", "snapshots", "unit_tests", "exposures", "metrics", "semantic_models",
            "saved_queries", "macros", "groups", "functions",
        ];
        let text = sections.map(|section| format!("{section}: [{entry}]")).join("\n");
        let files = [("models/a.sql", "select 1"), ("functions/a.sql", "select 1"), ("models/p.yml", &text)];
        let errors = Project::load(&Folder::new(&files).options).err().unwrap_or_default();
        prop_assert!(errors.iter().all(|error| error.place.is_some()), "{errors:?}");
    }
}
