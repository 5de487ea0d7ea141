{# Looking things up in the database. #}

{# Gives what `information_schema.columns` would, faster, and for materialized views too. #}
{% macro default__get_columns_in_relation(relation) %}
  {% if relation.catalog_names is undefined %}
    {% do exceptions.raise_compiler_error(
      'get_columns_in_relation needs a relation, such as ref() or source() gives, not {!r}'.format(relation)
    ) %}
  {% endif %}
  {% set schema_name, table_name = relation.catalog_names %}
  {% set sql %}
    select a.attname,
      case when t.typelem <> 0 and t.typlen = -1 then 'ARRAY'
        when t.typnamespace = 'pg_catalog'::regnamespace then format_type(t.oid, null)
        else 'USER-DEFINED' end,
      information_schema._pg_char_max_length(t.oid, declared.modifier),
      information_schema._pg_numeric_precision(t.oid, declared.modifier),
      information_schema._pg_numeric_scale(t.oid, declared.modifier)
    from pg_catalog.pg_class c
    join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    cross join lateral (
      select case when typtype = 'd' then typbasetype else oid end as type,
        case when typtype = 'd' then typtypmod else a.atttypmod end as modifier
      from pg_catalog.pg_type where oid = a.atttypid
    ) as declared
    join pg_catalog.pg_type t on t.oid = declared.type
    where c.relname = {{ _sql_literal(table_name) }} and c.relkind in ('r', 'p', 'v', 'm', 'f')
      and {{ 'n.nspname = ' ~ _sql_literal(schema_name) if schema_name else 'pg_table_is_visible(c.oid)' }}
      and has_column_privilege(c.oid, a.attnum, 'select, insert, update, references')
    order by a.attnum
  {% endset %}
  {% do return(sql_convert_columns_in_relation(run_query(sql))) %}
{% endmacro %}

{% macro sql_convert_columns_in_relation(table) %}
  {% set columns = [] %}
  {% for row in table %}{% do columns.append(api.Column(*row)) %}{% endfor %}
  {% do return(columns) %}
{% endmacro %}

{% macro get_column_schema_from_query(select_sql, select_sql_header=none) %}
  {% do return(adapter.get_column_schema_from_query(get_empty_subquery_sql(select_sql, select_sql_header))) %}
{% endmacro %}

{% macro default__get_columns_in_query(select_sql) %}
  {% do return(get_list_of_column_names(get_column_schema_from_query(select_sql))) %}
{% endmacro %}

{% macro get_list_of_column_names(columns) %}{% do return(columns | map(attribute='name') | list) %}{% endmacro %}

{% macro get_quoted_csv(column_names) %}
  {%- for name in column_names %}{{ adapter.quote(name) }}{{ ', ' if not loop.last }}{% endfor -%}
{% endmacro %}

{% macro get_seed_column_quoted_csv(model, column_names) %}
  {%- for name in column_names -%}
    {{ adapter.quote_seed_column(name, model.config.get('quote_columns')) }}{{ ', ' if not loop.last }}
  {%- endfor -%}
{% endmacro %}

{% macro load_cached_relation(relation) %}
  {% do return(adapter.get_relation(relation.database, relation.schema, relation.identifier)) %}
{% endmacro %}

{% macro load_relation(relation) %}{% do return(load_cached_relation(relation)) %}{% endmacro %}

{% macro default__get_or_create_relation(database, schema, identifier, type) %}
  {% set existing = adapter.get_relation(database, schema, identifier) %}
  {% do return([existing is not none, existing or api.Relation.create(database, schema, identifier, type)]) %}
{% endmacro %}

{% macro default__information_schema_name(database) %}information_schema{% endmacro %}

{% macro default__list_schemas(database) %}
  {% do return(run_query('select nspname from pg_catalog.pg_namespace order by 1')) %}
{% endmacro %}

{% macro default__check_schema_exists(information_schema, schema) %}
  {% do return(run_query('select count(*) from pg_catalog.pg_namespace where nspname = ' ~ _sql_literal(schema))) %}
{% endmacro %}

{% macro default__list_relations_without_caching(schema_relation) %}
  {% set sql %}
    select current_database() as database, c.relname as name, n.nspname as schema,
      case c.relkind when 'v' then 'view' when 'm' then 'materialized_view' else 'table' end as type
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm')
      and lower(n.nspname) = lower({{ _sql_literal(schema_relation.schema or schema_relation) }})
  {% endset %}
  {% do return(run_query(sql)) %}
{% endmacro %}
