about: A project's version of a built-in macro can call the helpers that dbt's version calls.
dbt: same
files:
  macros/own.sql: |
    {% macro postgres__alter_column_comment(relation, column_dict) %}
      {% for name, column in validate_doc_columns(relation, column_dict, ['id']).items() %}
        comment on column {{ relation }}.{{ name }} is {{ postgres_escape_comment(column.description | upper) }};
      {% endfor %}
    {% endmacro %}
  models/lamps.sql: |
    {{ config(materialized='table', persist_docs={'columns': true}) }}
    {% set found = run_query("values ('red', 1), ('blue', 2), ('red', 3)") %}
    select 1 as id, {{ get_merge_unique_key_match('1', '1') }} as matches,
      {{ support_multiple_grantees_per_dcl_statement() }} as lists,
      '{{ postgres__make_relation_with_suffix(this, "_x", false).identifier }}'::text as beside,
      '{% for colour, rows in (found.group_by("column1").items() if execute else []) %}{{ colour }}{{ rows | length }}{% endfor %}'::text as groups
  models/properties.yml: |
    models: [{name: lamps, columns: [{name: id, description: "a lamp's key"}, {name: gone, description: x}]}]
steps:
  - run: run
  - query: select *, col_description('dev.lamps'::regclass, 1) from dev.lamps
    rows: [[1, true, true, lamps_x, red2blue1, "A LAMP'S KEY"]]
  - run: show --inline "explain select * from {{ ref('lamps') }}"
    says: [QUERY PLAN]
