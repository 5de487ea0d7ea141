about: A row whose whole key is NULL replaces one such stored row, and stops the run rather than replace several.
dbt: differs
dbt_does: Adds another copy of the row on every run.
files:
  macros/load.sql: |
    {% macro load(strategy, key) %}
      {{ config(materialized='incremental', incremental_strategy=strategy, unique_key=key) }}
      select * from public.sales
    {% endmacro %}
  models/merged.sql: "{{ load('merge', ['shop', 'till']) }}"
  models/replaced.sql: "{{ load('delete+insert', 'shop, lower(till)') }}"
steps:
  - sql: create table public.sales (shop int, till text, cents int); insert into public.sales values (null, null, 1), (1, null, 2), (1, 'a', 3)
  - run: run
  - sql: update public.sales set cents = cents * 10
  - run: run
  - query: select (select sum(cents) from dev.merged), (select sum(cents) from dev.replaced)
    rows: [[60, 60]]
  - sql: insert into dev.merged values (null, null, 4); insert into dev.replaced values (null, null, 4)
  - run: run
    exit: 1
    says: [whole unique_key, 2 stored rows]
    statuses: {model.shop.merged: error, model.shop.replaced: error}
  - query: select (select sum(cents) from dev.merged), (select sum(cents) from dev.replaced)
    rows: [[64, 64]]
