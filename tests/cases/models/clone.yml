about: clone makes a view of each relation in the state, and replaces what exists only on a full refresh.
dbt: same
files:
  models/a.sql: "{{ config(materialized='table') }} select '{{ target.name }}'::text as made_in"
  models/b.sql: "{{ config(materialized='table') }} select '{{ target.name }}'::text as made_in"
steps:
  - run: run --target prod --target-path prod_state
  - run: run --select a
  - run: clone --state prod_state
  - query: select * from dev.a, dev.b
    rows: [[dev, prod]]
  - run: clone --state prod_state --full-refresh
  - query: select *, (select count(*) from pg_views where schemaname = 'dev') from dev.a, dev.b
    rows: [[prod, prod, 2]]
