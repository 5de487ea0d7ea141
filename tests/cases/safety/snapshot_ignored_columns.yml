about: Columns under meta.tidemark.check_cols_except make no version, and a misspelt one is an error.
dbt: differs
dbt_does: Has no such setting, so every load makes a version of every row.
files:
  snapshots/vans.sql: |
    {% snapshot vans_history %}
    {{ config(unique_key='id', strategy='check', check_cols='all',
              meta={'tidemark': {'check_cols_except': [var('ignored', 'loaded_at')]}}) }}
    select *, clock_timestamp() as loaded_at from public.vans
    {% endsnapshot %}
steps:
  - sql: create table public.vans as select n as id, 'north' as depot from generate_series(1, 3) as n
  - run: snapshot
  - sql: update public.vans set depot = 'east' where id = 1
  - run: snapshot
  - query: select count(*), count(loaded_at) from dev.vans_history
    rows: [[4, 4]]
  - run: 'snapshot --vars "{ignored: loded_at}"'
    exit: 1
    says: [did you mean `loaded_at`]
