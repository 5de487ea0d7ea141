about: >-
  A rebuilt table is as good as new, however small: it takes the query's types, and loses the grants,
  comments and indexes that were added by hand. A hook that adds a key can run every time.
dbt: same
files:
  models/plain.sql: "{{ config(materialized='table') }} select 1.256::numeric({{ var('size', '4,2') }}) as n"
  models/keyed.sql: "{{ config(materialized='table', post_hook='alter table {{ this }} add primary key (n)') }} select 1 as n"
  models/shown.sql: select 1 as n
steps:
  - run: run
  - run: run
  - query: select n from dev.plain
    rows: [['1.26']]
  - run: "run --vars '{size: \"5,3\"}'"
  - query: select n from dev.plain
    rows: [['1.256']]
  - sql: grant select on dev.plain, dev.shown to pg_signal_backend
  - run: "run --vars '{size: \"5,3\"}'"
  - query: select count(*) from pg_class where relnamespace = 'dev'::regnamespace and relacl is not null
    rows: [[0]]
