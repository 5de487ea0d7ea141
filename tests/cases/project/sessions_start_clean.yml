about: >
  What one model's hook sets does not reach the next model, and dates are read in the database's own
  order of day and month.
dbt: same
files:
  models/first.sql: |
    {{ config(materialized='table', pre_hook=["set time zone 'Asia/Seoul'", "create temp table scratch as select 1"]) }}
    select current_setting('TimeZone') as zone
  models/second.sql: |
    {{ config(materialized='table', pre_hook="create temp table scratch as select 2") }}
    select zone, current_setting('TimeZone') as own_zone, '03/04/2025'::date as day from {{ ref('first') }}
steps:
  - sql: |
      do $$ begin
        execute format('alter database %I set datestyle to %L', current_database(), 'ISO, DMY');
        execute format('alter database %I set timezone to %L', current_database(), 'Europe/Lisbon');
      end $$
  - run: run --threads 1
  - query: table dev.second
    rows: [[Asia/Seoul, Europe/Lisbon, '2025-04-03']]
