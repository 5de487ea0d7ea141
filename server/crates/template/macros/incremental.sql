{# The pieces from which projects build their own incremental strategies and materializations. #}

{% macro _as_list(one_or_many) %}{% do return([one_or_many] if one_or_many is string else one_or_many or []) %}{% endmacro %}

{% macro get_insert_into_sql(target_relation, temp_relation, dest_columns) %}
{%- set columns = get_quoted_csv(get_list_of_column_names(dest_columns)) %}
insert into {{ target_relation }} ({{ columns }})
select {{ columns }} from {{ temp_relation }}
{% endmacro %}

{% macro default__get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none) %}
{%- if unique_key %}
{%- set key = _as_list(unique_key) | join(', ') %}
delete from {{ target }} as DBT_INTERNAL_DEST
where ({{ key }}) in (select {{ key }} from {{ source }} as DBT_INTERNAL_SOURCE)
{%- for predicate in _as_list(incremental_predicates) %} and ({{ predicate }}){% endfor %};
{%- endif %}
{{ get_insert_into_sql(target, source, dest_columns) }}
{% endmacro %}

{% macro default__get_merge_update_columns(merge_update_columns, merge_exclude_columns, dest_columns) %}
  {% if merge_update_columns and merge_exclude_columns %}
    {% do exceptions.raise_compiler_error('set merge_update_columns or merge_exclude_columns, not both') %}
  {% endif %}
  {% set excluded = _as_list(merge_exclude_columns) | map('lower') | list %}
  {% set kept = [] %}
  {% for column in dest_columns if column.name | lower not in excluded %}{% do kept.append(column.quoted) %}{% endfor %}
  {% do return(_as_list(merge_update_columns) or kept) %}
{% endmacro %}

{% macro get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none, predicates=none) %}
  {{- adapter.dispatch('get_merge_sql', 'dbt')(target, source, unique_key, dest_columns, predicates or incremental_predicates) -}}
{% endmacro %}

{% macro default__get_merge_unique_key_match(source_unique_key, target_unique_key) %}
  {{- equals(source_unique_key, target_unique_key) -}}
{% endmacro %}

{% macro default__get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none) %}
{%- set columns = get_quoted_csv(get_list_of_column_names(dest_columns)) %}
{%- set updated = get_merge_update_columns(config.get('merge_update_columns'), config.get('merge_exclude_columns'), dest_columns) %}
{{ config.get('sql_header') or '' }}
merge into {{ target }} as DBT_INTERNAL_DEST
using {{ source }} as DBT_INTERNAL_SOURCE
on {% for key in _as_list(unique_key) -%}
  {{ ' and ' if not loop.first }}DBT_INTERNAL_SOURCE.{{ key }} = DBT_INTERNAL_DEST.{{ key }}
{%- else %}false{% endfor %}
{%- for predicate in _as_list(incremental_predicates) %} and ({{ predicate }}){% endfor %}
{% if unique_key and updated -%}
when matched then update set
  {% for column in updated %}{{ column }} = DBT_INTERNAL_SOURCE.{{ column }}{{ ', ' if not loop.last }}{% endfor %}
{% endif -%}
when not matched then insert ({{ columns }}) values ({{ columns }})
{% endmacro %}

{% macro _keyed_strategy(build, arguments) %}
  {{- build(
    arguments.target_relation, arguments.temp_relation, arguments.unique_key, arguments.dest_columns,
    arguments.incremental_predicates
  ) -}}
{% endmacro %}

{% macro default__get_incremental_append_sql(arg_dict) %}
  {{- get_insert_into_sql(arg_dict.target_relation, arg_dict.temp_relation, arg_dict.dest_columns) -}}
{% endmacro %}

{% macro default__get_incremental_delete_insert_sql(arg_dict) %}
  {{- _keyed_strategy(get_delete_insert_merge_sql, arg_dict) -}}
{% endmacro %}

{% macro default__get_incremental_merge_sql(arg_dict) %}{{ _keyed_strategy(get_merge_sql, arg_dict) }}{% endmacro %}

{% macro default__get_incremental_default_sql(arg_dict) %}
  {{- get_incremental_delete_insert_sql(arg_dict) if arg_dict.unique_key else get_incremental_append_sql(arg_dict) -}}
{% endmacro %}

{% macro default__get_incremental_microbatch_sql(arg_dict) %}
  {%- if not arg_dict.unique_key %}{% do exceptions.raise_compiler_error('microbatch needs a `unique_key`') %}{% endif -%}
  {{- get_incremental_merge_sql(arg_dict) -}}
{% endmacro %}

{% macro incremental_validate_on_schema_change(on_schema_change, default='ignore') -%}
  {{ on_schema_change if on_schema_change in ('ignore', 'fail', 'append_new_columns', 'sync_all_columns') else default }}
{%- endmacro %}

{% macro diff_columns(source_columns, target_columns) %}
  {% do return(source_columns | rejectattr('name', 'in', get_list_of_column_names(target_columns)) | list) %}
{% endmacro %}

{% macro default__diff_column_data_types(source_columns, target_columns) %}
  {% set changes = [] %}
  {% for new in source_columns %}
    {% for old in target_columns if old.name == new.name and old.data_type != new.data_type and not new.can_expand_to(old) %}
      {% do changes.append({'column_name': old.name, 'new_type': new.data_type}) %}
    {% endfor %}
  {% endfor %}
  {% do return(changes) %}
{% endmacro %}

{% macro default__check_for_schema_changes(source_relation, target_relation) %}
  {% set new, old = adapter.get_columns_in_relation(source_relation), adapter.get_columns_in_relation(target_relation) %}
  {% set added, removed, retyped = diff_columns(new, old), diff_columns(old, new), diff_column_data_types(new, old) %}
  {% do return({
    'schema_changed': added + removed + retyped != [], 'source_columns': new, 'target_columns': old,
    'source_not_in_target': added, 'target_not_in_source': removed, 'new_target_types': retyped,
  }) %}
{% endmacro %}

{% macro default__sync_column_schemas(on_schema_change, target_relation, schema_changes_dict) %}
  {%- set changes, is_full = schema_changes_dict, on_schema_change == 'sync_all_columns' -%}
  {%- do alter_relation_add_remove_columns(
    target_relation, changes.source_not_in_target, changes.target_not_in_source if is_full else none
  ) -%}
  {%- for change in changes.new_target_types if is_full -%}
    {%- do alter_column_type(target_relation, change.column_name, change.new_type) -%}
  {%- endfor -%}
{% endmacro %}

{# Gives the columns to insert, or nothing if they are the target's own. #}
{% macro default__process_schema_changes(on_schema_change, source_relation, target_relation) %}
  {% if on_schema_change == 'ignore' %}{% do return({}) %}{% endif %}
  {% set changes = check_for_schema_changes(source_relation, target_relation) %}
  {% if not changes.source_columns %}{% do exceptions.missing_relation(source_relation) %}{% endif %}
  {% if changes.schema_changed and on_schema_change == 'fail' %}
    {% do exceptions.raise_compiler_error(
      'the columns of {} are out of sync with its query (added {}, removed {}, retyped {}); run with --full-refresh'.format(
        target_relation, get_list_of_column_names(changes.source_not_in_target),
        get_list_of_column_names(changes.target_not_in_source), changes.new_target_types | map(attribute='column_name') | list
      )
    ) %}
  {% endif %}
  {% do sync_column_schemas(on_schema_change, target_relation, changes) %}
  {% do return(changes.source_columns) %}
{% endmacro %}
