about: Changing or removing dbt_valid_to_current keeps the open versions open.
dbt: differs
dbt_does: Takes the open versions for closed ones, and opens every key a second time.
files:
  snapshots/vans.sql: |
    {% snapshot vans_history %}
    {{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate',
              dbt_valid_to_current=env_var('OPEN', '') or none) }}
    select * from public.vans
    {% endsnapshot %}
steps:
  - sql: create table public.vans as select n as id, 'north' as depot from generate_series(1, 3) as n
  - run: snapshot
    env: {OPEN: date '9999-12-31'}
  - sql: update public.vans set depot = 'east' where id = 1
  - run: snapshot
    env: {OPEN: date '2999-01-01'}
  - query: select count(*), count(*) filter (where dbt_valid_to = '2999-01-01') from dev.vans_history
    rows: [[4, 3]]
  - sql: delete from public.vans where id = 2
  - run: snapshot
  - query: select id, depot, dbt_valid_to is null, dbt_valid_to < now() from dev.vans_history order by id, dbt_valid_from
    rows: [[1, north, false, true], [1, east, true, null], [2, north, false, true], [3, north, true, null]]
