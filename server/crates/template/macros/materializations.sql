{# Tidemark's own materializations are Rust. These stand in for them when a project's materialization wraps
   one, as in `{{ return(dbt.materialization_table_default()) }}`. #}

{# Builds beside the relation, then takes its place. #}
{% macro _rebuild(target) %}
  {% set fresh = make_intermediate_relation(target) %}
  {% do drop_relation_if_exists(load_cached_relation(fresh)) %}
  {% call statement('main') %}{{ get_create_sql(fresh, sql) }}{% endcall %}
  {% do drop_relation_if_exists(load_cached_relation(target)) %}
  {% do adapter.rename_relation(fresh, target) %}
  {% if target.is_table %}{% do create_indexes(target) %}{% endif %}
{% endmacro %}

{% macro _upsert(target) %}
  {% set batch = make_temp_relation(target) %}
  {% do _change(create_table_as(true, batch, sql)) %}
  {% do adapter.expand_target_column_types(batch, target) %}
  {% set on_change = incremental_validate_on_schema_change(config.get('on_schema_change')) %}
  {% set strategy = adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy') or 'default') %}
  {% set arguments = {
    'target_relation': target,
    'temp_relation': batch,
    'unique_key': config.get('unique_key'),
    'dest_columns': process_schema_changes(on_change, batch, target) or adapter.get_columns_in_relation(target),
    'incremental_predicates': config.get('predicates') or config.get('incremental_predicates'),
  } %}
  {% call statement('main') %}{{ strategy(arguments) }}{% endcall %}
{% endmacro %}

{% macro _materialize(kind, write) %}
  {% set target = this.incorporate(type=kind) %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% do run_hooks(pre_hooks) %}
  {% do write(target) %}
  {% do apply_grants(target, config.get('grants')) %}
  {% do persist_docs(target, model) %}
  {% do run_hooks(post_hooks) %}
  {% do adapter.commit() %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
  {% do return({'relations': [target]}) %}
{% endmacro %}

{% materialization table, default %}{% do return(_materialize('table', _rebuild)) %}{% endmaterialization %}

{% materialization view, default %}{% do return(_materialize('view', _rebuild)) %}{% endmaterialization %}

{% materialization incremental, default %}
  {% set existing = load_cached_relation(this) %}
  {% do return(_materialize('table', _upsert if existing and existing.is_table and not should_full_refresh() else _rebuild)) %}
{% endmaterialization %}

{% materialization test, default %}
  {% set failing = get_limit_subquery_sql(sql, config.get('limit')) %}
  {% set stored = [] %}
  {% if should_store_failures() %}
    {% set target = api.Relation.create(database, schema, model.alias, config.get('store_failures_as') or 'table') %}
    {% do create_schema(target) %}
    {% do drop_relation_if_exists(load_cached_relation(target)) %}
    {% do _change(get_create_sql(target, failing)) %}
    {% do adapter.commit() %}
    {% do stored.append(target) %}
    {% set failing = 'select * from ' ~ target %}
  {% endif %}
  {% call statement('main', fetch_result=true) %}
    {{ get_test_sql(failing, config.get('fail_calc'), config.get('warn_if'), config.get('error_if'), none) }}
  {% endcall %}
  {% do return({'relations': stored}) %}
{% endmaterialization %}
