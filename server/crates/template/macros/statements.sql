{# Running SQL from a template, hooks, and what a node may ask about its run. #}

{% macro statement(name=none, fetch_result=false, auto_begin=true, language='sql') %}
  {%- if execute -%}
    {%- if language != 'sql' %}{% do exceptions.raise_compiler_error('a statement can run only SQL') %}{% endif -%}
    {%- set sql = caller() -%}
    {%- if name == 'main' %}{% do write(sql) %}{% endif -%}
    {%- set response, table = adapter.execute(sql, auto_begin, fetch_result) -%}
    {%- if name is not none %}{% do store_result(name, response, table) %}{% endif -%}
  {%- endif -%}
{% endmacro %}

{% macro noop_statement(name=none, message=none, code=none, rows_affected=none, res=none) %}
  {%- set sql = caller() -%}
  {%- if name == 'main' %}{% do write(sql) %}{% endif -%}
  {%- if name is not none %}{% do store_raw_result(name, message, code, rows_affected, res) %}{% endif -%}
{% endmacro %}

{# Undefined while the project is parsed. #}
{% macro run_query(sql) %}
  {% do return(adapter.execute(sql | string, fetch=true)[1] if execute) %}
{% endmacro %}

{# A change that the built-in macros make, inside the node's transaction. #}
{% macro _change(sql) %}{% do adapter.execute(sql, auto_begin=true) %}{% endmacro %}

{% macro run_hooks(hooks, inside_transaction=true) %}
  {%- for hook in hooks or [] if hook.transaction == inside_transaction -%}
    {%- if loop.first and execute and not inside_transaction %}{% do adapter.commit() %}{% endif -%}
    {%- do adapter.execute(render(hook.sql), auto_begin=inside_transaction) -%}
  {%- endfor -%}
{% endmacro %}

{% macro make_hook_config(sql, inside_transaction) %}{{ tojson({'sql': sql, 'transaction': inside_transaction}) }}{% endmacro %}
{% macro before_begin(sql) %}{{ make_hook_config(sql, false) }}{% endmacro %}
{% macro in_transaction(sql) %}{{ make_hook_config(sql, true) }}{% endmacro %}
{% macro after_commit(sql) %}{{ make_hook_config(sql, false) }}{% endmacro %}

{% macro set_sql_header(config) %}{% do config.set('sql_header', caller()) %}{% endmacro %}

{% macro should_full_refresh() %}
  {% set configured = config.get('full_refresh') %}
  {% do return(flags.FULL_REFRESH if configured is none else configured) %}
{% endmacro %}

{# The database is asked last, and only about incremental models. #}
{% macro is_incremental() %}
  {% if not execute or config.get('materialized') != 'incremental' or should_full_refresh() %}
    {% do return(false) %}
  {% endif %}
  {% set existing = load_cached_relation(this) %}
  {% do return(existing is not none and existing.is_table) %}
{% endmacro %}

{% macro is_core_v2() %}{% do return(false) %}{% endmacro %}

{% macro default__validate_sql(sql) %}
  {% call statement('validate_sql') %}explain {{ sql }}{% endcall %}
  {% do return(load_result('validate_sql')) %}
{% endmacro %}

{% macro default__get_limit_subquery_sql(sql, limit) %}
{{ sql }}
{{ 'limit ' ~ limit if limit is not none }}
{% endmacro %}

{% macro default__get_empty_subquery_sql(select_sql, select_sql_header=none) %}
{{ select_sql_header or '' }}
select * from (
{{ select_sql }}
) as no_rows where false limit 0
{% endmacro %}
