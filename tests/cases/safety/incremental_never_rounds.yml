about: >-
  Whichever way a type changes, stored and incoming values keep every digit. A column is left alone
  while the new values fit it. A project view of a dropped column does not stop the change.
dbt: differs
dbt_does: Fails to drop the column that the view reads.
files:
  macros/load.sql: |
    {% macro load(mode) %}
      {{ config(materialized='incremental', on_schema_change=mode) }}
      {% if var('later', false) %}
        select 2::bigint as id, 7 as rate, 0.1234567890123456::float8 as share, timestamp '2024-01-02 10:30' as seen
      {% else %}
        select 1 as id, 2.55::numeric(4,2) as rate, 1.5::numeric(3,1) as share, date '2024-01-01' as seen
        {{ ", 'x'::text as stale" if mode == 'sync_all_columns' }}
      {% endif %}
    {% endmacro %}
  models/ignoring.sql: "{{ load('ignore') }}"
  models/syncing.sql: "{{ load('sync_all_columns') }}"
  models/shown.sql: select * from {{ ref('syncing') }}
steps:
  - run: run
  - sql: create view public.rates as select rate from dev.shown
  - run: "run --vars '{later: true}'"
  - query: select *, pg_typeof(id)::text from dev.ignoring order by id
    rows: [[1, '2.55', '1.5', '2024-01-01 00:00:00', integer], [2, '7.00', '0.1234567890123456', '2024-01-02 10:30:00', integer]]
  - query: select *, pg_typeof(id)::text from dev.shown order by id
    rows: [[1, '2.55', '1.5', '2024-01-01 00:00:00', bigint], [2, '7.00', '0.1234567890123456', '2024-01-02 10:30:00', bigint]]
  - query: select count(*), (select count(*) from pg_class where relnamespace = 'dev'::regnamespace) from public.rates
    rows: [[2, 3]]
