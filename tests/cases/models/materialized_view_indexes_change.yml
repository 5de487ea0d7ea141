about: on_configuration_change decides what a changed index list does to a materialized view.
dbt: same
files:
  models/totals.sql: |
    {{ config(materialized='materialized_view', indexes=[{'columns': [var('indexed', 'a')]}],
              on_configuration_change=var('mode', 'apply')) }}
    select 1 as a, 2 as b
steps:
  - run: run
  - run: "run --vars '{mode: fail}'"
  - run: "run --vars '{indexed: b, mode: fail}'"
    exit: 1
  - run: "run --vars '{indexed: b, mode: continue}'"
  - query: select split_part(indexdef, ' USING ', 2) from pg_indexes where schemaname = 'dev'
    rows: [[btree (a)]]
  - run: "run --vars '{indexed: b}'"
  - query: select split_part(indexdef, ' USING ', 2) from pg_indexes where schemaname = 'dev'
    rows: [[btree (b)]]
