about: >
  An event_time is quoted when its column or its source asks for that, and --sample cuts the inputs of
  snapshots as well as of models.
dbt: same
files:
  models/sources.yml: |
    sources:
      - name: raw
        quoting: {column: true}
        tables: [{name: visits, config: {event_time: SeenAt}}]
  models/recent.sql: "{{ config(materialized='table', event_time='SeenAt') }} select * from {{ source('raw', 'visits') }}"
  models/recent.yml: "models: [{name: recent, columns: [{name: SeenAt, quote: true}]}]"
  models/counted.sql: "{{ config(materialized='table') }} select count(*) as n from {{ ref('recent') }}"
  snapshots/history.yml: |
    snapshots:
      - name: history
        relation: source('raw', 'visits')
        config: {unique_key: id, strategy: check, check_cols: [page]}
steps:
  - sql: |
      create schema raw;
      create table raw.visits as
        select g as id, 'home' as page, timestamptz '2026-03-01 12:00+00' + g * interval '1 day' as "SeenAt"
        from generate_series(0, 5) g
  - run: "build --sample \"{start: '2026-03-02', end: '2026-03-04'}\""
  - query: table dev.counted
    rows: [[2]]
  - query: select id from dev.history order by id
    rows: [[1], [2]]
