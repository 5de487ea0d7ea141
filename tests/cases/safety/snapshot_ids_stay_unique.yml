about: >-
  Keys that dbt's formula hashes alike get ids of their own, and so do two versions on the one day of a
  date column.
dbt: differs
dbt_does: Gives NULL and empty text one id, and closes both versions when either changes.
files:
  snapshots/all.sql: |
    {% snapshot by_day %}
    {{ config(unique_key=['a', 'b'], strategy='check', check_cols=['n'], updated_at='day', hard_deletes='new_record') }}
    select * from public.things
    {% endsnapshot %}
steps:
  - sql: |
      create table public.things (a text, b text, n int default 0, day date default '2025-01-01');
      insert into public.things values ('x', null), ('x', ''), ('p|q', 'r'), ('p', 'q|r'), ('plain', 'key')
  - run: snapshot
  - sql: update public.things set n = 1 where b is distinct from ''
  - run: snapshot
  - sql: update public.things set n = 2 where a = 'plain'
  - run: snapshot
  - sql: delete from public.things where a = 'plain'
  - run: snapshot
  - sql: insert into public.things values ('plain', 'key', 3)
  - run: snapshot
  - query: select count(*), count(distinct dbt_scd_id), count(*) - count(dbt_valid_to) from dev.by_day
    rows: [[12, 12, 5]]
  - run: snapshot --check
