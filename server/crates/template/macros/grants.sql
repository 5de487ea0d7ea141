{# The `grants` config, for materializations that are written in Jinja. #}

{% macro default__copy_grants() %}{% do return(false) %}{% endmacro %}

{% macro default__support_multiple_grantees_per_dcl_statement() %}{% do return(true) %}{% endmacro %}

{# Only a relation that was kept can have privileges left over. #}
{% macro should_revoke(existing_relation, full_refresh_mode=true) %}
  {% do return(true if existing_relation and (not full_refresh_mode or copy_grants()) else false) %}
{% endmacro %}

{% macro default__get_show_grant_sql(relation) %}
  select case when acl.grantee = 0 then 'PUBLIC' else pg_get_userbyid(acl.grantee) end as grantee, acl.privilege_type
  from pg_catalog.pg_class c, aclexplode(c.relacl) as acl
  where c.oid = to_regclass({{ _sql_literal(relation.render()) }})
    and pg_get_userbyid(acl.grantor) = current_role and acl.grantee <> acl.grantor
{% endmacro %}

{% macro _grantees_by_privilege(table) %}
  {% set grantees = {} %}
  {% for row in table %}{% do grantees.setdefault(row.privilege_type, []).append(row.grantee) %}{% endfor %}
  {% do return(grantees) %}
{% endmacro %}

{% macro default__get_grant_sql(relation, privilege, grantees) -%}
  grant {{ privilege }} on {{ relation.render() }} to {{ grantees | join(', ') }}
{%- endmacro %}

{# These names come from the catalog, so they are quoted. `PUBLIC` is a keyword, not a role. #}
{% macro default__get_revoke_sql(relation, privilege, grantees) -%}
  revoke {{ privilege }} on {{ relation.render() }} from {{ get_quoted_csv(grantees) | replace('"PUBLIC"', 'public') }}
{%- endmacro %}

{% macro default__get_dcl_statement_list(relation, grant_config, get_dcl_macro) %}
  {% set statements = [] %}
  {% for privilege, grantees in grant_config.items() if grantees %}
    {% do statements.append(get_dcl_macro(relation, privilege, [grantees] if grantees is string else grantees)) %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}

{% macro default__call_dcl_statements(dcl_statement_list) %}{% do _change(dcl_statement_list | join(';\n')) %}{% endmacro %}

{% macro default__apply_grants(relation, grant_config, should_revoke=true) %}
  {%- if grant_config -%}
    {%- set held = _grantees_by_privilege(run_query(get_show_grant_sql(relation))) if should_revoke else {} -%}
    {%- do call_dcl_statements(
      get_dcl_statement_list(relation, diff_of_two_dicts(held, grant_config), get_revoke_sql)
      + get_dcl_statement_list(relation, diff_of_two_dicts(grant_config, held), get_grant_sql)
    ) -%}
  {%- endif -%}
{% endmacro %}
