about: >
  A failing on-run-start hook skips every node. --fail-fast stops a query that is running, skips the
  rest, and still runs on-run-end.
dbt: differs
dbt_does: Skips the nodes too, but under --fail-fast it was still waiting for the sleeping query after two minutes.
files:
  dbt_project.yml: |
    name: shop
    profile: shop
    on-run-start: ["select 1 / {{ var('divisor', 1) }}"]
    on-run-end: ["insert into public.trail values ({{ results | length }})"]
  models/broken.sql: "{{ config(materialized='table') }} select 1 / (random() * 0)::int as n from pg_sleep(0.2)"
  models/endless.sql: "{{ config(materialized='table') }} select 1 as n from pg_sleep(600)"
  models/later.sql: select * from {{ ref('endless') }}
steps:
  - sql: create table public.trail (results int)
  - run: "run --vars '{divisor: 0}'"
    exit: 1
    statuses: {operation.shop.shop-on-run-start-0: error, model.shop.broken: skipped, model.shop.endless: skipped}
  - sql: truncate public.trail
  - run: --fail-fast run
    exit: 1
    statuses: {model.shop.broken: error, model.shop.endless: skipped, model.shop.later: skipped}
  - query: select results, to_regclass('dev.endless') is null from public.trail
    rows: [[3, true]]
