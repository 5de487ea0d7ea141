{# The cross-database macros for types, text, arrays and aggregates.
   A result has white space around it wherever dbt's has, since callers write words right against it. #}

{% macro default__type_string() %}TEXT{% endmacro %}
{% macro default__type_int() %}integer{% endmacro %}
{% macro default__type_bigint() %}bigint{% endmacro %}
{% macro default__type_float() %}float{% endmacro %}
{% macro default__type_numeric() %}numeric(28,6){% endmacro %}
{% macro default__type_boolean() %}boolean{% endmacro %}
{% macro default__type_timestamp() %}timestamp{% endmacro %}

{% macro default__cast(field, type) %}
  cast({{ field }} as {{ type }})
{% endmacro %}

{# PostgreSQL has no cast that gives null on failure. #}
{% macro default__safe_cast(field, type) %}
  cast({{ field }} as {{ type }})
{% endmacro %}

{% macro default__cast_bool_to_text(field) %}
  cast({{ field }} as TEXT)
{% endmacro %}

{% macro default__equals(expr1, expr2) %}({{ expr1 }} = {{ expr2 }}){% endmacro %}

{% macro default__except() %}
  except
{% endmacro %}

{% macro default__intersect() %}
  intersect
{% endmacro %}

{% macro default__concat(fields) %}{{ fields | join(' || ') }}{% endmacro %}

{% macro default__hash(field) %}md5(cast({{ field }} as TEXT)){% endmacro %}

{% macro default__length(expression) %}
  length({{ expression }})
{%- endmacro %}

{% macro default__position(substring_text, string_text) %}
  position({{ substring_text }} in {{ string_text }})
{%- endmacro %}

{% macro default__replace(field, old_chars, new_chars) %}
  replace({{ field }}, {{ old_chars }}, {{ new_chars }})
{% endmacro %}

{% macro default__right(string_text, length_expression) %}
  right({{ string_text }}, {{ length_expression }})
{%- endmacro %}

{# A negative part counts from the end, which `split_part` itself can do only from PostgreSQL 14. #}
{% macro default__split_part(string_text, delimiter_text, part_number) %}
  {%- if part_number is number and part_number < 0 %}
    reverse(split_part(reverse({{ string_text }}), reverse({{ delimiter_text }}), {{ -part_number }}))
  {%- else %}
    split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }})
  {%- endif %}
{% endmacro %}

{% macro default__string_literal(value) %}'{{ value }}'{% endmacro %}

{% macro default__escape_single_quotes(expression) %}{{ expression | replace("'", "''") }}{% endmacro %}

{% macro default__array_construct(inputs=[], data_type='integer') %}
  array[{{ inputs | join(', ') }}]{{ '::' ~ data_type ~ '[]' if not inputs }}
{% endmacro %}

{% macro default__array_append(array, new_element) %}array_append({{ array }}, {{ new_element }}){% endmacro %}

{% macro default__array_concat(array_1, array_2) %}array_cat({{ array_1 }}, {{ array_2 }}){% endmacro %}

{% macro default__any_value(expression) %}min({{ expression }}){% endmacro %}

{% macro default__bool_or(expression) %}bool_or({{ expression }}){% endmacro %}

{% macro listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) %}
  {% do return(adapter.dispatch('listagg', 'dbt')(measure, delimiter_text, order_by_clause, limit_num)) %}
{% endmacro %}

{% macro default__listagg(measure, delimiter_text, order_by_clause, limit_num) %}
  {% if limit_num -%}
    array_to_string((array_agg({{ measure }} {{ order_by_clause or '' }}))[1:{{ limit_num }}], {{ delimiter_text }})
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ order_by_clause or '' }})
  {%- endif -%}
{%- endmacro %}
