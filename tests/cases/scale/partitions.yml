about: >-
  Partitions are made as rows need them, NULL has a home, and a row whose date changes moves. A rebuild
  gives the partitions their usual names.
dbt: differs
dbt_does: Ignores the setting.
files:
  macros/load.sql: |
    {% macro load(kind, strategy, period) %}
      {{ config(materialized=kind, incremental_strategy=strategy, unique_key='id',
                meta={'tidemark': {'partition_by': {'column': 'sold_at', 'period': period}}}) }}
      select * from public.sales
    {% endmacro %}
  models/merged.sql: "{{ load('incremental', 'merge', 'month') }}"
  models/replaced.sql: "{{ load('incremental', 'delete+insert', 'day') }}"
  models/yearly.sql: "{{ load('table', none, 'year') }}"
steps:
  - sql: |
      do $$ begin execute format('alter database %I set timezone = ''Asia/Tokyo''', current_database()); end $$;
      create table public.sales (id int, sold_at timestamptz);
      insert into public.sales values (1, '2024-01-31 23:00+00'), (2, '2024-02-01 00:00+00')
  - run: run
  - sql: |
      create view public.recent as select * from dev.yearly;
      delete from public.sales where id = 2;
      update public.sales set sold_at = '2025-03-05 12:00+00';
      insert into public.sales values (3, null), (4, 'infinity')
  - run: run
  - query: select id, tableoid::regclass::text from dev.merged order by id
    rows: [[1, dev.merged__202503], [2, dev.merged__202402], [3, dev.merged__null], [4, dev.merged__null]]
  - query: select id, tableoid::regclass::text from dev.replaced order by id
    rows: [[1, dev.replaced__20250305], [2, dev.replaced__20240201], [3, dev.replaced__null], [4, dev.replaced__null]]
  - query: select id, y.tableoid::regclass::text from dev.yearly y join public.recent using (id) order by id
    rows: [[1, dev.yearly__2025], [3, dev.yearly__null], [4, dev.yearly__null]]
  - sql: insert into dev.merged values (5, '2026-01-10'); update public.sales set sold_at = '2026-01-20' where id = 3
  - run: run
  - query: select id from dev.merged__202601 order by id
    rows: [[3], [5]]
