use serde_json::json;
use tidemark_template::{Library, LogLevel, Relation, Scope, Source, value};

use crate::{render, scope};

#[test]
fn a_yaml_value_keeps_the_type_of_a_lone_expression() {
    let renderer = Library::empty().renderer(scope());
    let native = |text: &str| {
        renderer.render_native(&Source::embedded("a.yml", 7, text)).and_then(|found| value::to_json(&found))
    };
    for (text, expected) in [
        ("{{ [1, 'a'] }}", json!([1, "a"])),
        ("{{ '5' }}", json!("5")),
        ("{{ 1 }}{{ 2 }}", json!("12")),
        (" {{ true }}", json!(" True")),
        ("{% if true %}{{ 'False' | as_bool }}{% endif %}", json!(false)),
        ("{{ 'dev' == 'dev' | as_bool }}", json!(true)),
        ("{{ 'x' | as_number }}!", json!("x!")),
        ("{{ '-5' | as_number }}", json!(-5)),
        ("{{ \"{'a': [None]}\" | as_native }}", json!({"a": [null]})),
        ("{{ 'a + b' | as_native }}", json!("a + b")),
        ("{{ 5 | as_text }}", json!("5")),
    ] {
        assert_eq!(native(text).unwrap(), expected, "{text}");
    }
    assert!(
        native("{{ 'maybe' | as_bool }}")
            .unwrap_err()
            .to_string()
            .contains("`maybe` is not a bool\n  --> a.yml:7")
    );
}

#[test]
fn secrets_are_read_only_where_allowed_and_never_shown() {
    let env_vars: indexmap::IndexMap<_, _> =
        [("DBT_ENV_SECRET_K".to_owned(), "lilac-9034".to_owned())].into();
    let renderer = |allow_secrets| {
        Library::empty().renderer(Scope { allow_secrets, env_vars: env_vars.clone(), ..scope() })
    };
    let source = Source::new(
        "profiles.yml",
        "{{ log(env_var('DBT_ENV_SECRET_K'), info=true) }}{{ env_var('NO_SUCH_VARIABLE') }}plain-pw",
    );
    assert!(renderer(false).render_source(&source).unwrap_err().message.contains("cannot be read here"));
    let allowed = renderer(true);
    let error = allowed.render_source(&source).unwrap_err().to_string();
    assert!(error.contains("`NO_SUCH_VARIABLE` is required") && !error.contains("plain-pw"), "{error}");
    assert_eq!(allowed.messages(), [(LogLevel::Info, "*****".to_owned())]);
}

#[test]
fn relations_print_and_compare_as_in_dbt() {
    let text = r#"{% set r = api.Relation.create('d', 's', 'a"b', 'view') -%}
        {{ r }} {{ r.quote(schema=false).include(database=false) }} {{ r.without_identifier() }} {{ r.information_schema('columns') }}
        {{- ' ' ~ [r is mapping, r.get('metadata').type, r.is_view, {r: 1}[r.incorporate()], r == r.incorporate(type='table')] }}"#;
    assert_eq!(
        render(text).unwrap(),
        r#""d"."s"."a""b" s."a""b" "d"."s" "d".INFORMATION_SCHEMA.columns [True, 'PostgresRelation', True, 1, False]"#
    );
    let sampled = Relation { limit: Some(0), filter: Some("x > 1".into()), ..Relation::ephemeral("a") };
    assert_eq!(
        sampled.to_string(),
        "(select * from (select * from __dbt__cte__a where false limit 0) _dbt_limit_subq___dbt__cte__a where x > 1) \
         _dbt_et_filter_subq___dbt__cte__a"
    );
}

#[test]
fn columns_spell_their_types_as_in_dbt() {
    let text = "{% for type in ['text', 'varchar', 'character(2)', 'character varying', 'numeric(7, 2)', 'numeric'] -%}\
                {{ api.Column.from_description('c', type).data_type }};{% endfor %}";
    assert_eq!(
        render(text).unwrap(),
        "text;character varying(256);character varying(2);character varying;numeric(7,2);numeric;"
    );
}
