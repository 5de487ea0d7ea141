about: >-
  A project adds a materialization and an incremental strategy, and overrides the macro that creates
  views. sql_header runs before the model's query.
dbt: same
files:
  macros/own.sql: |
    {% materialization ledger, adapter='postgres' %}
      {% set existing = load_cached_relation(this) %}
      {{ run_hooks(pre_hooks, inside_transaction=False) }}
      {{ run_hooks(pre_hooks) }}
      {% call statement('main') %}
        {% if existing %} insert into {{ this }} {{ sql }} {% else %} {{ create_table_as(false, this, sql) }} {% endif %}
      {% endcall %}
      {{ run_hooks(post_hooks) }}
      {% do adapter.commit() %}
      {{ run_hooks(post_hooks, inside_transaction=False) }}
      {{ return({'relations': [this.incorporate(type='table')]}) }}
    {% endmaterialization %}

    {% macro get_incremental_only_new_sql(arg_dict) %}
      {% set columns = get_quoted_csv(arg_dict['dest_columns'] | map(attribute='name')) %}
      insert into {{ arg_dict['target_relation'] }} ({{ columns }})
      select {{ columns }} from {{ arg_dict['temp_relation'] }}
      where {{ arg_dict['unique_key'] }} not in (select {{ arg_dict['unique_key'] }} from {{ arg_dict['target_relation'] }})
    {% endmacro %}

    {% macro postgres__create_view_as(relation, sql) %}
      create view {{ relation }} with (security_barrier) as ({{ sql }})
    {% endmacro %}
  models/entries.sql: |
    {{ config(materialized='ledger', post_hook=['update {{ this }} set n = n + 1', after_commit('vacuum {{ this }}')]) }}
    select 1 as n
  models/firsts.sql: |
    {{ config(materialized='incremental', incremental_strategy='only_new', unique_key='id',
              sql_header="set shop.round = " ~ var('round', 1) ~ ";") }}
    select generate_series(1, current_setting('shop.round')::int) as id, current_setting('shop.round') as round
  models/shown.sql: select 1 as n
steps:
  - run: run
  - run: "run --vars '{round: 2}'"
  - query: select n from dev.entries order by n
    rows: [[2], [3]]
  - query: select * from dev.firsts order by id
    rows: [[1, '1'], [2, '2']]
  - query: select reloptions::text from pg_class where oid = 'dev.shown'::regclass
    rows: [['{security_barrier=true}']]
