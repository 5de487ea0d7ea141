{# Creating, changing and dropping relations, for materializations that are written in Jinja. #}

{% macro default__create_schema(relation) %}
  {%- do _change('create schema if not exists ' ~ relation.without_identifier().include(database=false)) -%}
{% endmacro %}

{% macro default__drop_schema(relation) %}
  {%- do _change('drop schema if exists ' ~ relation.without_identifier().include(database=false) ~ ' cascade') -%}
{% endmacro %}

{% macro default__drop_schema_named(schema_name) %}
  {%- do adapter.drop_schema(api.Relation.create(schema=schema_name)) -%}
{% endmacro %}

{% macro create_table_as(temporary, relation, compiled_code, language='sql') %}
  {% do return(adapter.dispatch('create_table_as', 'dbt')(temporary, relation, compiled_code)) %}
{% endmacro %}

{% macro default__create_table_as(temporary, relation, sql) %}
{%- set kind = 'temporary table' if temporary else 'unlogged table' if config.get('unlogged') else 'table' %}
{%- set name = relation.include(database=false, schema=false) if temporary else relation %}
{{ _before_create(sql) }}
{% if _has_contract() and not temporary -%}
create {{ kind }} {{ name }} {{ get_table_columns_and_constraints() }};
insert into {{ name }} ({{ get_column_names() }}) ({{ get_select_subquery(sql) }});
{%- else -%}
create {{ kind }} {{ name }} as (
{{ sql }}
);
{%- endif %}
{% endmacro %}

{% macro default__create_view_as(relation, sql) %}
{{ _before_create(sql) }}
create view {{ relation.render() }} as (
{{ sql }}
);
{% endmacro %}

{% macro default__get_replace_view_sql(relation, sql) %}
{{ _before_create(sql) }}
create or replace view {{ relation.render() }} as (
{{ sql }}
);
{% endmacro %}

{# Checks the contract, and gives the model's header. #}
{% macro _before_create(sql) %}
  {%- if _has_contract() %}{% do get_assert_columns_equivalent(sql) %}{% endif -%}
  {{ config.get('sql_header') or '' }}
{%- endmacro %}

{% macro default__get_create_table_as_sql(temporary, relation, sql) %}
  {{- create_table_as(temporary, relation, sql) -}}
{% endmacro %}

{% macro default__get_create_view_as_sql(relation, sql) %}{{ create_view_as(relation, sql) }}{% endmacro %}

{% macro default__get_create_materialized_view_as_sql(relation, sql) %}
create materialized view if not exists {{ relation.render() }} as
{{ sql }}
;
{% for index in config.get('indexes') or [] %}{{ get_create_index_sql(relation, index) }};
{% endfor %}
{% endmacro %}

{% macro default__refresh_materialized_view(relation) %}refresh materialized view {{ relation.render() }}{% endmacro %}

{% macro default__get_create_sql(relation, sql) %}
  {%- if relation.is_view %}{{ get_create_view_as_sql(relation, sql) }}
  {%- elif relation.is_materialized_view %}{{ get_create_materialized_view_as_sql(relation, sql) }}
  {%- else %}{{ get_create_table_as_sql(false, relation, sql) }}
  {%- endif -%}
{% endmacro %}

{# The words by which DDL names the relation's kind. #}
{% macro _kind(relation) %}{{ (relation.type or 'table') | replace('_', ' ') }}{% endmacro %}

{% macro default__drop_table(relation) %}drop table if exists {{ relation.render() }} cascade{% endmacro %}
{% macro default__drop_view(relation) %}drop view if exists {{ relation.render() }} cascade{% endmacro %}

{% macro default__drop_materialized_view(relation) -%}
  drop materialized view if exists {{ relation.render() }} cascade
{%- endmacro %}

{% macro default__get_drop_sql(relation) %}
  {{- context['drop_' ~ (relation.type if relation.is_view or relation.is_materialized_view else 'table')](relation) -}}
{% endmacro %}

{% macro default__drop_relation(relation) %}{% do run_query(get_drop_sql(relation)) %}{% endmacro %}

{% macro drop_relation_if_exists(relation) %}
  {%- if relation is not none %}{% do adapter.drop_relation(relation) %}{% endif -%}
{% endmacro %}

{% macro default__truncate_relation(relation) %}{% do _change('truncate table ' ~ relation.render()) %}{% endmacro %}

{% macro default__get_rename_sql(relation, new_name) -%}
  alter {{ _kind(relation) }} {{ relation.render() }} rename to {{ new_name }}
{%- endmacro %}

{# `alter table` renames a relation of any kind. #}
{% macro default__rename_relation(from_relation, to_relation) %}
  {%- set new_name = adapter.quote_as_configured(to_relation.identifier, 'identifier') -%}
  {%- do _change('alter table ' ~ from_relation.render() ~ ' rename to ' ~ new_name) -%}
{% endmacro %}

{# In place, so that the column keeps its position, indexes and comment. #}
{% macro default__alter_column_type(relation, column_name, new_column_type) %}
  {%- do _change('alter table {} alter column {} type {}'.format(relation.render(), adapter.quote(column_name), new_column_type)
    ~ ('' if 'char' in new_column_type else ' using {}::{}'.format(adapter.quote(column_name), new_column_type))) -%}
{% endmacro %}

{% macro default__alter_relation_add_remove_columns(relation, add_columns=none, remove_columns=none) %}
  {%- set actions = [] -%}
  {%- for column in add_columns or [] %}{% do actions.append('add ' ~ column.quoted ~ ' ' ~ column.data_type) %}{% endfor -%}
  {%- for column in remove_columns or [] %}{% do actions.append('drop ' ~ column.quoted) %}{% endfor -%}
  {%- if actions %}{% do _change('alter table ' ~ relation.render() ~ ' ' ~ actions | join(', ')) %}{% endif -%}
{% endmacro %}

{% macro default__create_columns(relation, columns) %}
  {%- do alter_relation_add_remove_columns(relation, columns) -%}
{% endmacro %}

{% macro default__get_create_index_sql(relation, index_dict) -%}
  {%- set index = adapter.parse_index(index_dict) -%}
  create {{ 'unique ' if index.unique }}index if not exists "{{ index.render(relation) }}"
  on {{ relation.render() }} {{ 'using ' ~ index.type if index.type }} ({{ index.columns | join(', ') }})
{%- endmacro %}

{% macro default__create_indexes(relation) %}
  {%- for index in config.get('indexes') or [] %}{% do run_query(get_create_index_sql(relation, index)) %}{% endfor -%}
{% endmacro %}

{% macro default__get_drop_index_sql(relation, index_name) -%}
  drop index if exists {{ adapter.quote(relation.schema) }}.{{ adapter.quote(index_name) }}
{%- endmacro %}

{% macro postgres_escape_comment(comment) %}{{ _sql_literal(comment) }}{% endmacro %}

{# The documented columns that the relation has, under the names that it has for them. #}
{% macro validate_doc_columns(relation, column_dict, existing_column_names) %}
  {% set present = {} %}
  {% for written, column in column_dict.items() %}
    {% set name = written if column.quote or written in existing_column_names else written | lower %}
    {% if name in existing_column_names %}{% do present.update({name: column}) %}{% endif %}
  {% endfor %}
  {% do return(present) %}
{% endmacro %}

{% macro default__alter_relation_comment(relation, relation_comment) -%}
  comment on {{ _kind(relation) }} {{ relation.render() }} is {{ _sql_literal(relation_comment) }};
{%- endmacro %}

{% macro default__alter_column_comment(relation, column_dict) %}
  {%- set existing = get_list_of_column_names(adapter.get_columns_in_relation(relation)) -%}
  {%- for name, column in validate_doc_columns(relation, column_dict, existing).items() %}
    comment on column {{ relation.render() }}.{{ adapter.quote(name) }} is {{ _sql_literal(column.description) }};
  {%- endfor -%}
{% endmacro %}

{% macro default__persist_docs(relation, model, for_relation=true, for_columns=true) %}
  {%- set wanted = config.get('persist_docs') or {} -%}
  {%- if for_relation and wanted.relation and model.description -%}
    {%- do run_query(alter_relation_comment(load_cached_relation(relation) or relation, model.description)) -%}
  {%- endif -%}
  {%- if for_columns and wanted.columns and model.columns -%}
    {%- do run_query(alter_column_comment(relation, model.columns)) -%}
  {%- endif -%}
{% endmacro %}
