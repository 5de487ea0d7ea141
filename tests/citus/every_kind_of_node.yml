about: >-
  Seeds, tables, every incremental strategy, snapshots, tests, freshness, compare and repair work on
  distributed, colocated, partitioned and reference tables, under views, and leave nothing behind.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    version: '1.0'
    models: {shop: {+meta: {tidemark: {distributed_by: id}}}}
    snapshots: {shop: {+meta: {tidemark: {distributed_by: id}}}}
    seeds: {shop: {+meta: {tidemark: {reference_table: true}}}}
  seeds/shops.csv: "shop,town\na,Alder\nb,Birch\n"
  models/sources.yml: |
    sources:
      - name: raw
        schema: public
        loaded_at_field: sold_at
        freshness: {error_after: {count: 100000, period: day}}
        tables: [{name: sales, config: {event_time: sold_at}}]
    models:
      - name: merged
        columns: [{name: id, data_tests: [unique, not_null]}]
  macros/load.sql: |
    {% macro load(strategy, key) %}
      {{ config(materialized='incremental', incremental_strategy=strategy, unique_key=key, on_schema_change='append_new_columns') }}
      select s.*, town from (select * from {{ source('raw', 'sales') }}) s left join {{ ref('shops') }} using (shop)
    {% endmacro %}
  models/appended.sql: "{{ load('append', none) }}"
  models/merged.sql: "{{ load('merge', 'id') }}"
  models/replaced.sql: "{{ load('delete+insert', ['id', 'shop']) }}"
  models/daily.sql: |
    {{ config(event_time='sold_at', batch_size='year', begin='2024-01-01', lookback=100,
              meta={'tidemark': {'distributed_by': 'id', 'partition_by': {'column': 'sold_at', 'period': 'month'}}}) }}
    {{ load('microbatch', 'id') }}
  models/copied.sql: |
    {{ config(meta={'tidemark': {'reference_table': true}}) }} {{ load('merge', 'id') }}
  models/shown.sql: select * from {{ ref('merged') }}
  models/a_table_whose_name_is_so_long_that_its_shards_need_shortening.sql: |
    {{ config(materialized='table', indexes=[{'columns': ['id'], 'unique': true}],
              meta={'tidemark': {'distributed_by': 'id', 'colocate_with': 'merged'}}) }}
    select * from {{ ref('shown') }}
  snapshots/history.sql: |
    {% snapshot history %}
    {{ config(unique_key='id', strategy='check', check_cols=['cents']) }}
    select id, cents::int from {{ source('raw', 'sales') }}
    {% endsnapshot %}
steps:
  - sql: create table public.sales (id int, shop text, cents int, sold_at timestamptz)
  - sql: select create_distributed_table('public.sales', 'id')
  - sql: insert into public.sales values (1, 'a', 10, '2024-01-05'), (2, null, 20, '2024-02-05')
  - run: build
  - sql: alter table public.sales alter cents type numeric
  - sql: update public.sales set cents = cents + 0.5, sold_at = '2025-03-01' where id = 2
  - sql: insert into public.sales values (3, 'b', 30, '2024-01-06')
  - run: build --audit-first
  - run: source freshness
  - query: |
      select (select sum(cents) from dev.appended), (select sum(cents) from dev.shown), (select sum(cents) from dev.replaced),
             (select sum(cents) from dev.daily), (select sum(cents) from dev.copied), (select count(*) from dev.history),
             (select sum(cents) from dev.a_table_whose_name_is_so_long_that_its_shards_need_shortening)
    rows: [['90.5', '60.5', '60.5', '60.5', '60.5', 4, '60.5']]
  - sql: update dev.merged set cents = 0 where id = 1
  - write:
      models/merged.sql: "{{ load('merge', 'id') }} {{ 'where id > 1' if is_incremental() }}"
  - run: compare --select merged
    exit: 1
  - run: repair --select merged
  - run: compare --select merged replaced daily copied
  - run: build --full-refresh
  - query: |
      select relname::text, partmethod::text, count(*) over (partition by colocationid)
      from pg_class left join pg_dist_partition on logicalrelid = oid
      where relnamespace = 'dev'::regnamespace and relkind in ('r', 'p') and not relispartition order by 1
    rows:
      - [a_table_whose_name_is_so_long_that_its_shards_need_shortening, h, 6]
      - [appended, h, 6]
      - [copied, n, 2]
      - [daily, h, 6]
      - [history, h, 6]
      - [merged, h, 6]
      - [replaced, h, 6]
      - [shops, n, 2]
