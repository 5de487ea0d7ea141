about: Every snapshot command works on a distributed table and on a reference table, from a local source.
files:
  snapshots/all.sql: |
    {% snapshot spread %}
    {{ config(unique_key=['id', 'part'], strategy='timestamp', updated_at='seen', hard_deletes='new_record',
              dbt_valid_to_current="'9999-12-31'::timestamptz", meta={'tidemark': {'distributed_by': 'id'}}) }}
    select * from public.items
    {% endsnapshot %}
    {% snapshot copied %}
    {{ config(unique_key=['id', 'part'], strategy='check', check_cols='all', hard_deletes='invalidate',
              meta={'tidemark': {'reference_table': true}}) }}
    select * from public.items
    {% endsnapshot %}
steps:
  - sql: |
      create table public.items (id int, part text, n int, seen timestamptz default '2025-01-01');
      insert into public.items values (1, 'a', 1), (1, null, 1), (2, 'a', 1), (2, 'a', 1), (3, 'a', 1)
  - run: snapshot --dry-run
    says: [4 new]
  - run: snapshot
  - sql: |
      update public.items set n = 2, seen = '2025-02-01' where id = 1;
      delete from public.items where id = 3;
      alter table public.items alter n type bigint
  - run: snapshot --dry-run
    says: ['0 new, 2 changed, 1 deleted']
  - run: snapshot
  - query: select (select count(*) from dev.spread), (select count(*) from dev.copied)
    rows: [[7, 6]]
  - run: snapshot --check
  - run: snapshot history spread '1, NULL'
    says: [1 → 2]
  - run: snapshot as-of spread 2025-01-15
    says: [4 of 4 rows]
  - run: snapshot diff spread 2025-01-15
    says: ['0 new, 2 changed, 1 deleted']
  - run: snapshot undo spread
    says: [1 → 2]
  - run: snapshot undo spread --apply
  - run: snapshot undo copied --apply
  - query: select (select count(*) from dev.spread), (select count(*) from dev.copied where dbt_valid_to is null)
    rows: [[4, 4]]
  - sql: insert into dev.spread select * from dev.spread where id = 2
  - sql: insert into dev.copied select * from dev.copied where id = 1
  - run: snapshot --check
    exit: 1
  - run: snapshot mend copied
  - run: snapshot mend copied --apply
  - run: snapshot mend spread --apply
  - run: snapshot --check
