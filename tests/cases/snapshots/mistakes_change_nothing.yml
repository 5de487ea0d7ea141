about: A table that is no snapshot, a key that is no column and a clashing column are errors that write nothing.
dbt: same
files:
  snapshots/all.sql: |
    {% snapshot taken %}
      {{ config(unique_key='id', strategy='check', check_cols='all') }} select 1 as id
    {% endsnapshot %}
    {% snapshot keyless %}
      {{ config(unique_key='idd', strategy='check', check_cols='all') }} select 1 as id
    {% endsnapshot %}
    {% snapshot clashing %}
      {{ config(unique_key='id', strategy='check', check_cols='all') }} select 1 as id, now() as dbt_valid_from
    {% endsnapshot %}
steps:
  - sql: create schema dev; create table dev.taken as select 7 as id
  - run: snapshot
    exit: 1
    says: [dbt_scd_id, idd, dbt_valid_from]
    statuses: {snapshot.shop.taken: error, snapshot.shop.keyless: error, snapshot.shop.clashing: error}
  - query: select id, (select count(*) from pg_tables where schemaname = 'dev') from dev.taken
    rows: [[7, 1]]
