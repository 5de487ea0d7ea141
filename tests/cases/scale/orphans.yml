about: >-
  orphans lists what Tidemark built on this target and no node owns. It drops only when asked, and never a
  snapshot, a disabled model, someone else's table or a relation that an outside view reads.
dbt: differs
dbt_does: Has no such command.
files:
  models/kept.sql: select 1 as n
  models/base.sql: "{{ config(materialized='table') }} select 1 as n"
  models/on_base.sql: select * from {{ ref('base') }}
  models/watched.sql: select 1 as n
  models/retaken.sql: select 1 as n
  models/paused.sql: select 1 as n
  seeds/codes.csv: "code\na\n"
  snapshots/history.sql: |
    {% snapshot history %}
    {{ config(unique_key='n', strategy='check', check_cols='all') }} select 1 as n
    {% endsnapshot %}
steps:
  - run: build
  - run: build --target prod
  - run: orphans
    says: [no orphans]
  - sql: |
      create view public.dashboard as table dev.watched;
      drop view dev.retaken; create table dev.retaken (n int)
  - write:
      models/base.sql: null
      models/on_base.sql: null
      models/watched.sql: null
      models/retaken.sql: null
      models/paused.sql: "{{ config(enabled=false) }} select 1 as n"
      seeds/codes.csv: null
      snapshots/history.sql: null
  - run: orphans
    says: [dev.base, dev.on_base, dev.codes, dev.history, dev.watched]
    never_says: [dev.kept, dev.retaken, analytics]
  - query: select count(*) from information_schema.tables where table_schema = 'dev'
    rows: [[8]]
  - run: orphans --drop
    exit: 1
    says: [dashboard]
  - query: select table_name::text from information_schema.tables where table_schema = 'dev' order by 1
    rows: [[history], [kept], [paused], [retaken], [watched]]
  - query: select count(*) from information_schema.tables where table_schema = 'analytics'
    rows: [[8]]
