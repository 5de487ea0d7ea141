{# What a project's own snapshot strategy can build on. The snapshots themselves are Rust. #}

{% macro default__snapshot_get_time() %}{{ current_timestamp() }}::timestamp without time zone{% endmacro %}

{% macro default__snapshot_string_as_time(timestamp) %}'{{ timestamp }}'::timestamp without time zone{% endmacro %}

{% macro default__snapshot_hash_arguments(args) -%}
  md5({% for arg in args %}coalesce(cast({{ arg }} as varchar), ''){{ " || '|' || " if not loop.last }}{% endfor %})
{%- endmacro %}

{% macro default__get_true_sql() %}true{% endmacro %}

{% macro get_snapshot_table_column_names() %}
  {% set names = ['dbt_valid_to', 'dbt_valid_from', 'dbt_scd_id', 'dbt_updated_at', 'dbt_is_deleted'] %}
  {% do return(dict(zip(names, names))) %}
{% endmacro %}

{% macro _hard_deletes(config) -%}
  {{ config.get('hard_deletes') or ('invalidate' if config.get('invalidate_hard_deletes') else 'ignore') }}
{%- endmacro %}

{% macro _snapshot_strategy(updated_at, row_changed) %}
  {% do return({
    'unique_key': config.get('unique_key'),
    'updated_at': updated_at,
    'row_changed': '(' ~ row_changed ~ ')',
    'scd_id': snapshot_hash_arguments(api.Relation.scd_args(config.get('unique_key'), updated_at)),
    'hard_deletes': _hard_deletes(config),
    'invalidate_hard_deletes': _hard_deletes(config) == 'invalidate',
  }) %}
{% endmacro %}

{% macro snapshot_timestamp_strategy(node, snapshotted_rel, current_rel, model_config, target_exists) %}
  {% set updated_at = config.get('updated_at') %}
  {% set valid_from = (config.get('snapshot_meta_column_names') or {}).dbt_valid_from or 'dbt_valid_from' %}
  {% do return(_snapshot_strategy(updated_at, '{}.{} < {}.{}'.format(snapshotted_rel, valid_from, current_rel, updated_at))) %}
{% endmacro %}

{# Whether a checked column is new, and the quoted names of those that the snapshot already has. #}
{% macro snapshot_check_all_get_existing_columns(node, target_exists, check_cols_config) %}
  {% if not target_exists %}{% do return((false, [])) %}{% endif %}
  {% set selected = '*' if check_cols_config == 'all' else check_cols_config | join(', ') %}
  {% set checked = get_columns_in_query('select ' ~ selected ~ ' from (\n' ~ (node.compiled_code or sql) ~ '\n) as source') %}
  {% set existing = get_list_of_column_names(adapter.get_columns_in_relation(this)) %}
  {% set kept = [] %}
  {% for name in checked if name in existing %}{% do kept.append(adapter.quote(name)) %}{% endfor %}
  {% do return((kept | length < checked | length, kept)) %}
{% endmacro %}

{% macro snapshot_check_strategy(node, snapshotted_rel, current_rel, model_config, target_exists) %}
  {% set column_added, columns = snapshot_check_all_get_existing_columns(node, target_exists, config.get('check_cols')) %}
  {% set row_changed -%}
    {{ column_added }}
    {%- for name in columns %} or {{ snapshotted_rel }}.{{ name }} is distinct from {{ current_rel }}.{{ name }}{% endfor %}
  {%- endset %}
  {% do return(_snapshot_strategy(config.get('updated_at') or snapshot_get_time(), row_changed)) %}
{% endmacro %}
