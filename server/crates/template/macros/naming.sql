{# Where a node is built. Projects override these. #}

{% macro default__generate_database_name(custom_database_name=none, node=none) -%}
  {{ target.database if custom_database_name is none else custom_database_name }}
{%- endmacro %}

{% macro default__generate_schema_name(custom_schema_name=none, node=none) -%}
  {{ target.schema }}{{ '_' ~ custom_schema_name | trim if custom_schema_name is not none }}
{%- endmacro %}

{# Custom schemas stand alone in the target `prod`, and are ignored in every other. #}
{% macro generate_schema_name_for_env(custom_schema_name, node) -%}
  {{ custom_schema_name | trim if custom_schema_name is not none and target.name == 'prod' else target.schema }}
{%- endmacro %}

{% macro default__generate_alias_name(custom_alias_name=none, node=none) %}
  {% if custom_alias_name %}{% do return(custom_alias_name | trim) %}{% endif %}
  {% do return(node.name ~ ('_v' ~ node.version | replace('.', '_') if node.version)) %}
{% endmacro %}

{% macro default__generate_latest_version_pointer_alias(custom_alias_name=none, node=none) -%}
  {{ custom_alias_name | trim if custom_alias_name else node.name }}
{%- endmacro %}

{# Shortens the name if the suffix would not fit otherwise. `dstring` adds the time to the suffix. #}
{% macro postgres__make_relation_with_suffix(base_relation, suffix, dstring=false) %}
  {% set suffix = suffix ~ (modules.datetime.datetime.now().strftime('%H%M%S%f') if dstring) %}
  {% set room = base_relation.relation_max_name_length() - suffix | length %}
  {% if room < 0 %}{% do exceptions.raise_compiler_error('the suffix `' ~ suffix ~ '` is too long for a name') %}{% endif %}
  {% do return(base_relation.replace_path(identifier=base_relation.identifier[:room] ~ suffix)) %}
{% endmacro %}

{% macro default__make_intermediate_relation(base_relation, suffix='__dbt_tmp') %}
  {% do return(dbt.postgres__make_relation_with_suffix(base_relation, suffix)) %}
{% endmacro %}

{% macro default__make_backup_relation(base_relation, backup_relation_type, suffix='__dbt_backup') %}
  {% do return(dbt.postgres__make_relation_with_suffix(base_relation, suffix).incorporate(type=backup_relation_type)) %}
{% endmacro %}

{# A temporary table has no schema, and a session may make several for one relation. #}
{% macro default__make_temp_relation(base_relation, suffix='__dbt_tmp') %}
  {% do return(dbt.postgres__make_relation_with_suffix(base_relation, suffix, true).replace_path(database=none, schema=none)) %}
{% endmacro %}
