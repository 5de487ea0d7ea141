about: A run that would close over half of 1,000 or more open keys writes nothing until it is confirmed.
dbt: differs
dbt_does: Exits 0 and closes every key that a failed load left out.
files:
  snapshots/parcels.sql: |
    {% snapshot parcels_history %}
    {{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='invalidate') }}
    select * from public.parcels
    {% endsnapshot %}
steps:
  - sql: create table public.parcels as select n as id, 1 as kilos from generate_series(1, 2000) as n
  - run: snapshot
  - sql: delete from public.parcels where id > 1000
  - run: snapshot
  - sql: delete from public.parcels where id > 499; update public.parcels set kilos = 2
  - run: snapshot
    exit: 1
    says: [501 keys, --allow-mass-delete]
  - query: select count(*), count(dbt_valid_to) from dev.parcels_history
    rows: [[2000, 1000]]
  - run: build --allow-mass-delete
  - sql: delete from public.parcels
  - run: snapshot
  - query: select count(*), count(dbt_valid_to) from dev.parcels_history
    rows: [[2499, 2499]]
