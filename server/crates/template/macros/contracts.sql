{# Contracts and constraints, for materializations that are written in Jinja. #}

{% macro _has_contract() %}{% do return((config.get('contract') or {}).enforced) %}{% endmacro %}

{% macro _column_name(column) %}{{ adapter.quote(column.name) if column.quote else column.name }}{% endmacro %}

{% macro default__get_column_names() %}
  {%- for column in model.columns.values() %}{{ _column_name(column) }}{{ ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{% macro default__get_select_subquery(sql) %}
select {{ get_column_names() }} from (
{{ sql }}
) as contracted
{% endmacro %}

{% macro default__get_empty_schema_sql(columns) %}
  {%- set untyped = columns.values() | rejectattr('data_type') | map(attribute='name') | list -%}
  {%- if untyped %}{% do exceptions.column_type_missing(untyped) %}{% endif -%}
  select {% for column in columns.values() -%}
    null::{{ api.Column.translate_type(column.data_type) }} as {{ _column_name(column) }}{{ ', ' if not loop.last }}
  {%- endfor -%}
{% endmacro %}

{% macro default__format_column(column) %}
  {% do return({'name': column.name, 'data_type': column.dtype, 'formatted': column.name ~ ' ' ~ column.dtype}) %}
{% endmacro %}

{% macro format_columns(columns) %}
  {% set formatted = [] %}
  {% for column in columns %}{% do formatted.append(format_column(column)) %}{% endfor %}
  {% do return(formatted) %}
{% endmacro %}

{% macro default__get_assert_columns_equivalent(sql) %}{{ assert_columns_equivalent(sql) }}{% endmacro %}

{% macro assert_columns_equivalent(sql) %}
  {%- set promised = format_columns(get_column_schema_from_query(get_empty_schema_sql(model.columns))) -%}
  {%- set found = format_columns(get_column_schema_from_query(sql, config.get('sql_header'))) -%}
  {%- if promised | sort(attribute='name') != found | sort(attribute='name') -%}
    {%- do exceptions.raise_contract_error(promised, found) -%}
  {%- endif -%}
{% endmacro %}

{% macro default__get_table_columns_and_constraints() %}{{ table_columns_and_constraints() }}{% endmacro %}

{% macro table_columns_and_constraints() -%}
  ({{ (_column_definitions(model.columns) + _table_constraints(model.constraints or [])) | join(',\n') }})
{%- endmacro %}

{# `columns` is the bracketed list of a table's constraint, and empty for a column's. #}
{% macro _constraint(constraint, columns='') %}
  {%- set expression = constraint.expression or '' -%}
  {%- if constraint.type == 'check' -%}
    check ({{ expression }})
  {%- elif constraint.type == 'foreign_key' -%}
    {{ 'foreign key ' ~ columns if columns }} references
    {{ '{} ({})'.format(constraint.to, constraint.to_columns | join(', ')) if constraint.to else expression }}
  {%- elif constraint.type == 'custom' -%}
    {{ expression }}
  {%- else -%}
    {{ constraint.type | replace('_', ' ') }} {{ expression }} {{ columns }}
  {%- endif -%}
{% endmacro %}

{% macro _column_definitions(columns) %}
  {% set definitions = [] %}
  {% for column in columns.values() %}
    {% set words = [_column_name(column), api.Column.translate_type(column.data_type)] %}
    {% for constraint in column.constraints or [] %}{% do words.append(_constraint(constraint) | trim) %}{% endfor %}
    {% do definitions.append(words | join(' ')) %}
  {% endfor %}
  {% do return(definitions) %}
{% endmacro %}

{% macro _table_constraints(constraints) %}
  {% set definitions = [] %}
  {% for constraint in constraints if constraint.type != 'not_null' %}
    {% set definition = _constraint(constraint, '(' ~ constraint.columns | join(', ') ~ ')') | trim %}
    {% do definitions.append(('constraint ' ~ constraint.name ~ ' ' if constraint.name) ~ definition) %}
  {% endfor %}
  {% do return(definitions) %}
{% endmacro %}
