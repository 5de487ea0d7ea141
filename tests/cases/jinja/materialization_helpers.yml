about: >
  A project's own materialization can be built from dbt's helper macros: temporary tables, schema
  changes, merges, hooks, indexes, grants and comments.
dbt: same
files:
  macros/upsert.sql: |
    {% materialization upsert, adapter='postgres' %}
      {% set target = this.incorporate(type='table') %}
      {% set existing = load_cached_relation(this) %}
      {{ run_hooks(pre_hooks) }}
      {% if existing is none %}
        {% call statement('main') %}{{ get_create_table_as_sql(false, target, sql) }}{% endcall %}
        {% do create_indexes(target) %}
      {% else %}
        {% set batch = make_temp_relation(target) %}
        {% do run_query(create_table_as(true, batch, sql)) %}
        {% do adapter.expand_target_column_types(from_relation=batch, to_relation=target) %}
        {% do log('new: ' ~ adapter.get_missing_columns(batch, target) | map(attribute='name') | join, info=true) %}
        {% set columns = process_schema_changes('append_new_columns', batch, target) %}
        {% call statement('main') %}{{ get_merge_sql(target, batch, config.get('unique_key'), columns) }}{% endcall %}
      {% endif %}
      {% do apply_grants(target, config.get('grants'), should_revoke(existing, false)) %}
      {% do persist_docs(target, model) %}
      {{ run_hooks(post_hooks) }}
      {{ adapter.commit() }}
      {{ return({'relations': [target]}) }}
    {% endmaterialization %}
  models/bins.sql: |
    {{ config(materialized='upsert', unique_key='id', indexes=[{'columns': ['id'], 'unique': true}],
      grants={'select': ['pg_monitor']}, persist_docs={'relation': true, 'columns': true},
      merge_exclude_columns=['kept'], post_hook='insert into public.seen select count(*) from {{ this }}') }}
    {% if var('later', false) %}
    select * from (values (1, 'longer'::varchar(9), 'new', 5), (2, 'b', 'new', 6)) v (id, label, kept, kg)
    {% else %}
    select 1 as id, 'a'::varchar(2) as label, 'old'::text as kept
    {% endif %}
  models/bins.yml: |
    models:
      - {name: bins, description: "It's a \\ bin", columns: [{name: id, description: The key}]}
steps:
  - sql: create table public.seen (n int)
  - run: run
  - sql: grant insert on dev.bins to pg_monitor
  - run: "run --vars 'later: true'"
    says: ['new: kg']
  - query: select id, label, kept, kg from dev.bins order by id
    rows: [[1, longer, old, 5], [2, b, new, 6]]
  - query: select n from public.seen order by n
    rows: [[1], [2]]
  - query: >
      select obj_description('dev.bins'::regclass), col_description('dev.bins'::regclass, 1),
        has_table_privilege('pg_monitor', 'dev.bins', 'select'), has_table_privilege('pg_monitor', 'dev.bins', 'insert'),
        (select count(*) from pg_index where indrelid = 'dev.bins'::regclass and indisunique)
    rows: [["It's a \\ bin", The key, true, false, 1]]
