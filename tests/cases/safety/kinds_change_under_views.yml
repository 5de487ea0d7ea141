about: >-
  An outside view follows a model through every materialization, and the project's materialized view
  follows its changing columns. Long names that differ in their last byte get their own keys and indexes.
dbt: differs
dbt_does: Drops the outside view at the first rebuild.
files:
  models/shifter.sql: |
    {{ config(materialized=var('kind', 'view')) }}
    select '{{ var('kind', 'view') }}'::text as kind, 1 as only_{{ var('kind', 'view') }}
  models/kept.sql: "{{ config(materialized='materialized_view') }} select * from {{ ref('shifter') }}"
  macros/long.sql: |
    {% macro long() %}
      {{ config(materialized='table', indexes=[{'columns': ['id'], 'unique': true}]) }}
      select 1 as id from pg_sleep(0.1)
    {% endmacro %}
  models/weekly_returns_by_depot_and_carrier_with_running_totals_number1.sql: "{{ long() }}"
  models/weekly_returns_by_depot_and_carrier_with_running_totals_number2.sql: "{{ long() }}"
steps:
  - run: run
  - sql: create view public.shown as select kind from dev.shifter; create view public.shown_kept as select kind from dev.kept
  - run: "run --vars '{kind: table}'"
  - query: select * from public.shown, public.shown_kept
    rows: [[table, table]]
  - run: "run --vars '{kind: materialized_view}'"
  - run: "run --vars '{kind: incremental}'"
  - query: select * from public.shown, public.shown_kept
    rows: [[incremental, incremental]]
  - run: run
  - query: select *, (select count(*) from pg_class where relnamespace = 'dev'::regnamespace) from public.shown, dev.kept
    rows: [[view, view, 1, 6]]
